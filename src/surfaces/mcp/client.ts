import type { ClientCapabilities } from "@modelcontextprotocol/server";
import { TASKS_EXTENSION_ID } from "@modelcontextprotocol/server/ext/tasks";
import { randomKey } from "../../base/random-key.ts";

/** The MCP Apps extension, through which a client draws cards. */
export const APPS_EXTENSION_ID = "io.modelcontextprotocol/ui";

/** Whether the client can put a question to the person in a form. */
export function canElicit(client: ClientCapabilities | undefined): boolean {
  const elicitation = client?.elicitation;
  return !!elicitation && (!!elicitation.form || !elicitation.url);
}

/** Whether the client accepts a task in place of a tool result. */
export function supportsTasks(client: ClientCapabilities | undefined): boolean {
  return !!client?.extensions?.[TASKS_EXTENSION_ID];
}

/** Whether the client has said that it draws cards. Any other client might show `_meta` to its model. */
export function drawsCards(client: ClientCapabilities | undefined): boolean {
  return !!client?.extensions?.[APPS_EXTENSION_ID];
}

/**
 * The session id for a legacy client on HTTP, which declares its capabilities only in `initialize`. The id holds the
 * two that matter later, so that no server stores a session. It needs no signature, since a client could as well have
 * declared others. A client that declares neither needs no id.
 */
export function sessionIdFor(client: ClientCapabilities | undefined): string | undefined {
  const declared = [canElicit(client) ? "forms." : "", drawsCards(client) ? "cards." : ""].join("");
  return declared ? `chat-kit.${declared}${randomKey()}` : undefined;
}

/** What a session id says that its client declared. An id of any other shape declares nothing. */
export function clientOfSession(id: string | null): ClientCapabilities | undefined {
  const match = id ? /^chat-kit\.(forms\.)?(cards\.)?[\da-f]{32}$/.exec(id) : null;
  if (!match) return undefined;
  return {
    ...match[1] && { elicitation: { form: {} } },
    ...match[2] && { extensions: { [APPS_EXTENSION_ID]: {} } },
  };
}
