// DEMO SIGN-IN: REPLACE THIS before anyone else can reach the server.
// It checks nothing. A user's name is their token, and a caller with no token is Ada, the manager.
// The README says what to put in its place.
import type { AuthInfo } from "@afford/chat-kit";

export interface User {
  id: string;
  isManager: boolean;
}

const DEMO_USERS: User[] = [
  { id: "ada", isManager: true },
  { id: "sam", isManager: false },
];

/** Says who is calling. The kit refuses the call if this finds nobody. */
export function demoSignIn(auth?: AuthInfo): User | undefined {
  const name = auth?.token ?? "ada";
  return DEMO_USERS.find((user) => user.id === name);
}
