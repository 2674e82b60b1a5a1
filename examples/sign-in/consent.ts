// The consent step. better-auth sends a browser to /sign-in if it has no session, and to /consent if it has one.
// Either way the query is the client's request, which better-auth has checked and signed.
import { isAPIError } from "better-auth/api";
import type { AuthorizationServer } from "./authorization-server.ts";
import { explain } from "./errors.ts";
import type { IsMember } from "./members.ts";
import { consentPage, errorPage, redirect } from "./pages.ts";
import type { Settings } from "./settings.ts";
import { signOut } from "./sign-out.ts";
import { tenantOf } from "./tenants.ts";

const BAD_LINK = "This link has expired or was changed. Start again from your app.";

export async function showConsent(
  request: Request,
  server: AuthorizationServer,
  { upstream }: Settings,
  isMember: IsMember,
): Promise<Response> {
  const { pathname, searchParams } = new URL(request.url);
  const query = signedQueryOf(request);
  const client = await clientOf(query, server);
  if (!client) return errorPage(400, BAD_LINK);
  const session = pathname === "/consent" ? await server.api.getSession({ headers: request.headers }) : null;
  const resources = query.getAll("resource");
  let problem = searchParams.has("error")
    ? `${explain(searchParams.get("error"))} Try again below.`
    : undefined;
  let mayAllow = true;
  for (const tenant of resources.map(tenantOf)) {
    if (!session || !tenant || await isMember(session.user.id, tenant)) continue;
    problem = `${session.user.email} is not a member of ${tenant}. Ask to be added, or use another account.`;
    mayAllow = false;
  }
  return consentPage({
    clientName: client.client_name ?? "An app with no name",
    clientId: client.client_id,
    scopes: query.get("scope")?.split(" ") ?? [],
    resources,
    redirectUri: query.get("redirect_uri")!,
    account: session?.user.email,
    mayAllow,
    problem,
    upstream: upstream && new URL(upstream.issuer).host,
  });
}

export async function answerConsent(
  request: Request,
  server: AuthorizationServer,
  { origin }: Settings,
): Promise<Response> {
  const query = signedQueryOf(request);
  if (!await clientOf(query, server)) return errorPage(400, BAD_LINK);
  const form = new URLSearchParams(await request.text());
  const signInUrl = `${origin}/sign-in?${query}`;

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
    const { url, code = response.status } = await response.json().catch(() => ({}));
    if (!response.ok) return redirect(`${signInUrl}&error=${encodeURIComponent(code)}`);
    return redirect(url, response.headers.getSetCookie());
  }

  switch (form.get("choice")) {
    case "upstream":
      return await continueAt("/sign-in/social", { provider: "upstream", errorCallbackURL: signInUrl });
    case "password":
      return await continueAt("/sign-in/email", { email: form.get("email"), password: form.get("password") });
    case "allow":
      return await continueAt("/oauth2/consent", { accept: true });
    case "switch":
      return await signOut(request, server, signInUrl);
    default:
      return redirect(denialUrl(query, `${origin}/auth`));
  }
}

/** The client's request, without the error that a failed attempt has added. */
function signedQueryOf(request: Request): URLSearchParams {
  const query = new URL(request.url).searchParams;
  query.delete("error");
  query.delete("error_description");
  return query;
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
