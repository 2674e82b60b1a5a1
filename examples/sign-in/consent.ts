// The consent step. better-auth sends a browser to /sign-in if it has no session, and to /consent if it has one.
// Either way the query is the client's request, which better-auth has checked and signed.
import { isAPIError } from "better-auth/api";
import type { AuthorizationServer } from "./authorization-server.ts";
import { consentPage, errorPage } from "./pages.ts";
import type { Settings } from "./settings.ts";

const BAD_LINK = "This link has expired or was changed. Start again from your app.";

export async function showConsent(
  request: Request,
  server: AuthorizationServer,
  { upstream }: Settings,
): Promise<Response> {
  const { pathname, searchParams: query } = new URL(request.url);
  const client = await clientOf(query, server);
  if (!client) return errorPage(400, BAD_LINK);
  const session = pathname === "/consent" ? await server.api.getSession({ headers: request.headers }) : null;
  return consentPage({
    clientName: client.client_name ?? "An app with no name",
    clientId: client.client_id,
    scopes: query.get("scope")?.split(" ") ?? [],
    resources: query.getAll("resource"),
    redirectUri: query.get("redirect_uri")!,
    account: session?.user.email,
    upstream: upstream && new URL(upstream.issuer).host,
  });
}

export async function answerConsent(
  request: Request,
  server: AuthorizationServer,
  { origin }: Settings,
): Promise<Response> {
  // The kit checks no Origin for a provider's routes. Without this, another site could submit the form.
  if (request.headers.get("origin") !== origin) return errorPage(403, "This form was sent by another site.");
  const query = new URL(request.url).searchParams;
  if (!await clientOf(query, server)) return errorPage(400, BAD_LINK);
  const form = new URLSearchParams(await request.text());

  /** Calls better-auth as the browser would, so that its rate limits apply, and sends the browser on. */
  async function continueAt(path: string, fields: object): Promise<Response> {
    const headers = new Headers(request.headers);
    headers.delete("content-length");
    headers.set("content-type", "application/json");
    headers.set("accept", "application/json");
    headers.set("sec-fetch-mode", "cors");
    const body = JSON.stringify({ ...fields, oauth_query: query.toString() });
    const response = await server.handler(
      new Request(`${origin}/auth${path}`, { method: "POST", headers, body }),
    );
    const { url, message = "Signing in failed" } = await response.json().catch(() => ({}));
    if (!response.ok) return errorPage(response.status, `${message}. Go back and try again.`);
    return redirect(url, response.headers.getSetCookie());
  }

  switch (form.get("choice")) {
    case "upstream":
      return await continueAt("/sign-in/social", { provider: "upstream" });
    case "password":
      return await continueAt("/sign-in/email", { email: form.get("email"), password: form.get("password") });
    case "allow":
      return await continueAt("/oauth2/consent", { accept: true });
    default:
      return redirect(denialUrl(query, `${origin}/auth`));
  }
}

/** The client that is asking. Undefined unless the query's signature is valid. */
async function clientOf(query: URLSearchParams, server: AuthorizationServer) {
  try {
    const body = { client_id: query.get("client_id") ?? "", oauth_query: query.toString() };
    return await server.api.getOAuthClientPublicPrelogin({ body });
  } catch (error) {
    if (isAPIError(error)) return undefined;
    throw error;
  }
}

/** better-auth accepts a denial only from someone who has signed in. */
function denialUrl(query: URLSearchParams, issuer: string): string {
  const url = new URL(query.get("redirect_uri")!);
  url.searchParams.set("error", "access_denied");
  url.searchParams.set("iss", issuer);
  if (query.has("state")) url.searchParams.set("state", query.get("state")!);
  return url.href;
}

function redirect(location: string, cookies: string[] = []): Response {
  const headers = new Headers({ location });
  for (const cookie of cookies) headers.append("set-cookie", cookie);
  return new Response(null, { status: 303, headers });
}
