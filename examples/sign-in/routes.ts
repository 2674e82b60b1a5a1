import type { AuthorizationServer } from "./authorization-server.ts";
import { answerConsent, showConsent } from "./consent.ts";
import { errorPage } from "./pages.ts";
import type { Settings } from "./settings.ts";

/**
 * The only paths of better-auth that can be reached from outside. Its others would let a caller sign up, or start
 * the upstream sign-in without the consent page.
 */
const PUBLIC_PATHS = new Set([
  "/.well-known/oauth-authorization-server/auth",
  "/auth/jwks",
  "/auth/oauth2/register",
  "/auth/oauth2/authorize",
  "/auth/oauth2/token",
  "/auth/oauth2/revoke",
  "/auth/callback/upstream",
]);

/** Serves the requests that belong to signing in, and returns undefined for all others. */
export function signInRoutes(server: AuthorizationServer, settings: Settings) {
  return async (request: Request): Promise<Response | undefined> => {
    const { pathname, searchParams } = new URL(request.url);
    if (PUBLIC_PATHS.has(pathname)) return await server.handler(request);
    if (pathname === "/sign-in/error") return errorPage(400, `Signing in failed: ${codeOf(searchParams)}.`);
    if (pathname !== "/sign-in" && pathname !== "/consent") return undefined;
    return await (request.method === "POST" ? answerConsent : showConsent)(request, server, settings);
  };
}

/** Anyone can write a link to the error page, so it shows an error's code and no free text. */
function codeOf(query: URLSearchParams): string {
  return /^\w{1,60}$/.exec(query.get("error") ?? "")?.[0] ?? "unknown_error";
}
