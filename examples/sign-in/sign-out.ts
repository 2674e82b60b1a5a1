import type { AuthorizationServer } from "./authorization-server.ts";
import { redirect, signOutPage } from "./pages.ts";

export async function showSignOut({ headers }: Request, server: AuthorizationServer): Promise<Response> {
  const session = await server.api.getSession({ headers });
  return signOutPage(session?.user.email);
}

/** Ends the browser's session, and sends the browser to `next`. */
export async function signOut(
  { headers }: Request,
  server: AuthorizationServer,
  next: string,
): Promise<Response> {
  const response = await server.api.signOut({ headers, asResponse: true });
  return redirect(next, response.headers.getSetCookie());
}
