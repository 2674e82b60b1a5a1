import { randomBytes } from "node:crypto";
import type { AuthorizationServer } from "./authorization-server.ts";

const EMAIL = "local@example.com";

/** Creates the one account that has a password, unless it exists, and returns its id. Nobody can sign up for another. */
export async function createLocalAccount(server: AuthorizationServer, chosen?: string): Promise<string> {
  const { internalAdapter } = await server.$context;
  const existing = await internalAdapter.findUserByEmail(EMAIL);
  if (existing) return existing.user.id;
  const password = chosen ?? randomBytes(12).toString("base64url");
  const { user } = await server.api.signUpEmail({ body: { name: "Local account", email: EMAIL, password } });
  console.log(`Created the account ${EMAIL}${chosen ? "" : `. Its password is shown only now: ${password}`}`);
  return user.id;
}
