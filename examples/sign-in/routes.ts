import type { AuthorizationServer } from "./authorization-server.ts";
import { answerConsent, showConsent } from "./consent.ts";
import { explain } from "./errors.ts";
import type { IsMember } from "./members.ts";
import { errorPage } from "./pages.ts";
import type { Settings } from "./settings.ts";
import { showSignOut, signOut } from "./sign-out.ts";
import { issueTokens } from "./token-endpoint.ts";

/**
 * With the token endpoint, these are the only paths of better-auth that can be reached from outside. Its others
 * would let a caller sign up, or start the upstream sign-in without the consent page.
 */
const PUBLIC_PATHS = new Set([
  "/.well-known/oauth-authorization-server/auth",
  "/auth/jwks",
  "/auth/oauth2/register",
  "/auth/oauth2/authorize",
  "/auth/oauth2/revoke",
  "/auth/callback/upstream",
]);

/** Serves the requests that belong to signing in, and returns undefined for all others. */
export function signInRoutes(server: AuthorizationServer, settings: Settings, isMember: IsMember) {
  return async (request: Request): Promise<Response | undefined> => {
    const { pathname, searchParams } = new URL(request.url);
    if (PUBLIC_PATHS.has(pathname)) return await server.handler(request);
    if (pathname === "/auth/oauth2/token") return await issueTokens(request, server);
    // An error comes here only if it is not known which request it belongs to.
    if (pathname === "/sign-in/error") {
      return errorPage(400, `${explain(searchParams.get("error"))} Start again from your app.`);
    }
    if (!["/sign-in", "/consent", "/sign-out"].includes(pathname)) return undefined;

    const isSignOut = pathname === "/sign-out";
    if (request.method !== "POST") {
      return await (isSignOut
        ? showSignOut(request, server)
        : showConsent(request, server, settings, isMember));
    }
    // The kit checks no Origin for a provider's routes. Without this, another site could submit a form.
    if (request.headers.get("origin") !== settings.origin) {
      return errorPage(403, "This form was sent by another site.");
    }
    return await (isSignOut ? signOut(request, server, pathname) : answerConsent(request, server, settings));
  };
}
