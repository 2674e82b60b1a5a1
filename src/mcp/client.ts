import type { ClientCapabilities } from "@modelcontextprotocol/server";
import { TASKS_EXTENSION_ID } from "@modelcontextprotocol/server/ext/tasks";

/** Whether the client can ask the person a question. On stateless legacy HTTP no client can. */
export function canElicit(client: ClientCapabilities | undefined): boolean {
  const elicitation = client?.elicitation;
  return !!elicitation && (!!elicitation.form || !elicitation.url);
}

/** Whether the client takes a task for an answer. */
export function takesTasks(client: ClientCapabilities | undefined): boolean {
  return !!client?.extensions?.[TASKS_EXTENSION_ID];
}

/** False for a client that is known to draw no cards, since it might show `_meta` to its model. */
export function mayDrawCards(client: ClientCapabilities | undefined): boolean {
  return !client || !!client.extensions?.["io.modelcontextprotocol/ui"];
}
