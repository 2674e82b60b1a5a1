/** Each scope that a client can ask for, with what the consent page says of it. */
export const SCOPES: Record<string, string> = {
  "notes:read": "Read your notes",
  "notes:write": "Add notes",
  offline_access: "Stay signed in",
};
