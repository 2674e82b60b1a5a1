import { isJSONRPCResultResponse } from "@modelcontextprotocol/client";
import { fieldsOf } from "../../base/objects.ts";
import type { Connection } from "./connect.ts";

/** A tool as the server lists it. Only its name has been checked. */
export type ListedTool = { name: string } & Record<string, unknown>;

/**
 * Lists the server's tools, from every page. The SDK rejects the whole list if one tool breaks the protocol, as
 * a schema with no `type` does. So this reads the tools from the transport, and gives the SDK only their names.
 */
export async function listTools({ client, timeout }: Connection): Promise<ListedTool[]> {
  const tools = new Map<string, ListedTool>();
  const transport = client.transport!;
  const deliver = transport.onmessage!;
  transport.onmessage = (message, extra) => {
    if (!isJSONRPCResultResponse(message) || !Array.isArray(message.result.tools)) {
      return deliver(message, extra);
    }
    const page: ListedTool[] = message.result.tools.filter((tool) => typeof fieldsOf(tool).name === "string");
    for (const tool of page) if (!tools.has(tool.name)) tools.set(tool.name, tool);
    const result = {
      ...message.result,
      tools: page.map(({ name }) => ({ name, inputSchema: { type: "object" } })),
      nextCursor: message.result.nextCursor ?? undefined,
    };
    deliver({ ...message, result }, extra);
  };
  try {
    await client.listTools(undefined, { timeout });
    return [...tools.values()];
  } finally {
    transport.onmessage = deliver;
  }
}
