// DEMO SIGN-IN: REPLACE THIS before anyone else can reach the server.
// A user's name is their token, so anyone can guess one.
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
  return DEMO_USERS.find((user) => user.id === auth?.token);
}
