/** Each scope that a client can ask for, with its description for the consent page. */
export const SCOPES: Record<string, string> = {
  "notes:read": "Read your notes",
  "notes:write": "Add notes",
  offline_access: "Stay signed in",
};
