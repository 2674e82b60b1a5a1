/** The reference page's script. It fetches the caller's OpenAPI document, and has Swagger UI draw it. */
export const DOCS_SCRIPT: string = String.raw`
// Only the browser knows of a prefix that a proxy strips.
const base = location.origin + location.pathname.replace(/\/docs\/?$/, "");
const status = document.getElementById("status");
let latest;

const plugin = ({ React }) => ({
  wrapComponents: {
    // Descriptions are text. As Markdown they could hold links, images and HTML.
    Markdown: () => ({ source }) => React.createElement("div", { className: "plain-text" }, source),
    // The page has one field for the token, which the document needs too.
    AuthorizeBtnContainer: () => () => null,
    authorizeOperationBtn: () => () => null,
  },
});

async function readDocument(headers) {
  const response = await fetch(base + "/openapi.json", { headers });
  if (response.ok) return await response.json();
  const body = await response.json().catch(() => undefined);
  const reason = body?.error?.message ?? "HTTP " + response.status;
  throw new Error(response.status === 401 ? reason + " (enter a valid token)" : reason);
}

async function show() {
  const token = document.getElementById("token").value.trim().replace(/^Bearer +/i, "");
  const headers = token ? { Authorization: "Bearer " + token } : {};
  // An earlier attempt that ends late must not draw over this one.
  const domNode = latest = document.createElement("div");
  document.querySelector("main").replaceChildren(domNode);
  status.textContent = "Loading...";
  try {
    if (!globalThis.SwaggerUIBundle) throw new Error("Swagger UI did not load from cdn.jsdelivr.net");
    const spec = await readDocument(headers);
    if (domNode !== latest) return;
    document.title = spec.info.title;
    status.textContent = "";
    SwaggerUIBundle({
      domNode,
      spec: { ...spec, servers: [{ url: base }] },
      plugins: [plugin],
      validatorUrl: null,
      defaultModelsExpandDepth: -1,
      requestInterceptor(request) {
        if (request.url.startsWith(base + "/")) Object.assign(request.headers, headers);
        return request;
      },
    });
  } catch (error) {
    if (domNode === latest) status.textContent = "Cannot show the reference: " + error.message;
  }
}

document.querySelector("form").addEventListener("submit", (event) => {
  event.preventDefault();
  show();
});
show();
`;
