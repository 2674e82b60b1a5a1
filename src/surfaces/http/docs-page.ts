// The reference page: Swagger UI, which the browser loads from a CDN. The page is the same for every kit and caller.
import { toBase64 } from "../../base/base64.ts";
import type { Kit } from "../../contract/kit.ts";
import type { Reply } from "../hosting/exchange.ts";
import { DOCS_SCRIPT } from "./docs-script.ts";

// tests/slow/surfaces/docs-page.test.ts checks the version and the hashes against the npm package.
const CDN = "https://cdn.jsdelivr.net/npm/swagger-ui-dist@5.36.0";
const SCRIPT_HASH = "sha384-fUpRgC19yPykTqzdrUbdAg8NTiu16NEKf9U12J+IJWCg8/1mEI8f2+PEIz60Wyd+";
const STYLE_HASH = "sha384-z/AtSaOHGn5MJ5auAHXUypohywlIWLBZo1jeGmhdpVIbCnFhxAH92cwdV41oyINc";

const STYLE = `
body { margin: 0; font-family: sans-serif }
header { box-sizing: border-box; max-width: 1460px; margin: auto; padding: 20px 20px 0 }
header input, header button { font: inherit; padding: 4px 8px }
.plain-text { margin: 8px 0; white-space: pre-wrap }
`;

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>API reference</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="${CDN}/swagger-ui.css" integrity="${STYLE_HASH}" crossorigin="anonymous">
<style>${STYLE}</style>
<header>
  <form>
    <label>Bearer token <input id="token" type="password" autocomplete="off"></label>
    <button>Use token</button>
  </form>
  <p id="status" role="status"></p>
</header>
<main></main>
<script src="${CDN}/swagger-ui-bundle.js" integrity="${SCRIPT_HASH}" crossorigin="anonymous"></script>
<script type="module">${DOCS_SCRIPT}</script>
</html>
`;

/** Whether a path under the base is the page's. */
export function isDocsPath(path: string): boolean {
  return path === "/docs" || path === "/docs/";
}

/** Throws if the `docs` option is not a boolean, or if the page would hide a capability. */
export function checkDocs(kit: Kit, docs: unknown): void {
  if (docs === undefined || docs === false) return;
  if (docs !== true) throw new TypeError("Cannot serve over HTTP: docs must be true or false");
  const hidden = kit.list().find(({ name, read_only, route }) =>
    name === "docs" && read_only || route?.method === "GET" && isDocsPath(route.path)
  );
  if (hidden) {
    throw new TypeError(
      `Cannot serve the reference page: the capability "${hidden.name}" already uses GET /docs; ` +
        "give it another name or route, or turn the docs option off",
    );
  }
}

/** The page, under a policy that allows only its own code, Swagger UI's two files and requests to its server. */
export async function docsReply(): Promise<Reply> {
  const policy = [
    "default-src 'none'",
    `script-src ${CDN}/swagger-ui-bundle.js ${await hashSource(DOCS_SCRIPT)}`,
    `style-src ${CDN}/swagger-ui.css ${await hashSource(STYLE)}`,
    "img-src data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ];
  const headers = {
    "content-type": "text/html; charset=utf-8",
    "cache-control": "no-store",
    "content-security-policy": policy.join("; "),
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
  };
  return { status: 200, headers, body: PAGE };
}

async function hashSource(text: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return `'sha256-${toBase64(new Uint8Array(digest))}'`;
}
