import type { AuthorizationServer } from "./authorization-server.ts";
import type { Settings } from "./settings.ts";

/** Whether an account may use a tenant. */
export type IsMember = (userId: string, tenant: string) => Promise<boolean>;

/** The local account belongs to every tenant. An upstream account belongs to those that list its address. */
export function membership(server: AuthorizationServer, { members }: Settings, localId: string): IsMember {
  return async (userId, tenant) => {
    if (userId === localId) return true;
    const { internalAdapter } = await server.$context;
    const user = await internalAdapter.findUserById(userId);
    // Some providers let a person type in any address.
    if (!user?.emailVerified) return false;
    return (members[tenant] ?? []).some((email) => email.toLowerCase() === user.email);
  };
}
