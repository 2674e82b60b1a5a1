import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type Server,
  type ServerContext,
} from "@modelcontextprotocol/server";

/** Whether the client can put a question to the person. On stateless legacy HTTP none can. */
export function canElicit(server: Server, context: ServerContext): boolean {
  const elicitation = capabilitiesOf(server, context)?.elicitation;
  return !!elicitation && (!!elicitation.form || !elicitation.url);
}

/** False for a client that is known to draw no cards, which might show `_meta` to its model. */
export function mayDrawCards(server: Server, context: ServerContext): boolean {
  const declared = capabilitiesOf(server, context);
  return !declared || !!declared.extensions?.["io.modelcontextprotocol/ui"];
}

/** A modern client says what it can do in each request, and a legacy one when it connects. */
function capabilitiesOf(server: Server, { mcpReq }: ServerContext): ClientCapabilities | undefined {
  const envelope = mcpReq.envelope as Record<string, ClientCapabilities | undefined> | undefined;
  return envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities();
}
