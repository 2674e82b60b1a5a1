import type { ClientCapabilities } from "@modelcontextprotocol/server";
import { TASKS_EXTENSION_ID } from "@modelcontextprotocol/server/ext/tasks";

/** The MCP Apps extension, through which a client draws cards. */
export const APPS_EXTENSION_ID = "io.modelcontextprotocol/ui";

/**
 * Whether the client can put a question to the person in a form. This is never true for a legacy client on
 * stateless HTTP, because that client declares its capabilities only in `initialize`, which no instance
 * remembers.
 */
export function canElicit(client: ClientCapabilities | undefined): boolean {
  const elicitation = client?.elicitation;
  return !!elicitation && (!!elicitation.form || !elicitation.url);
}

/** Whether the client accepts a task in place of a tool result. */
export function supportsTasks(client: ClientCapabilities | undefined): boolean {
  return !!client?.extensions?.[TASKS_EXTENSION_ID];
}

/** False for a client that is known to draw no cards, since it might show `_meta` to its model. */
export function mayDrawCards(client: ClientCapabilities | undefined): boolean {
  return !client || !!client.extensions?.[APPS_EXTENSION_ID];
}
