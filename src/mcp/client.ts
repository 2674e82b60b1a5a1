import type { ClientCapabilities } from "@modelcontextprotocol/server";

/** Whether the client can ask the person a question. On stateless legacy HTTP no client can. */
export function canElicit(client: ClientCapabilities | undefined): boolean {
  const elicitation = client?.elicitation;
  return !!elicitation && (!!elicitation.form || !elicitation.url);
}

/** False for a client that is known to draw no cards, since it might show `_meta` to its model. */
export function mayDrawCards(client: ClientCapabilities | undefined): boolean {
  return !client || !!client.extensions?.["io.modelcontextprotocol/ui"];
}
