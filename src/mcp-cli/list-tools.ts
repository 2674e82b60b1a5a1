import { type Client, isJSONRPCResultResponse } from "@modelcontextprotocol/client";
import { fieldsOf } from "../base/objects.ts";

/** A tool as the server lists it. Nothing is known of it but that it has a name. */
export type ListedTool = { name: string } & Record<string, unknown>;

/**
 * Every page of the server's tools. The SDK refuses a whole list for one tool that is not to the letter of the
 * protocol, such as one whose schema has no `type`. So the tools are read here, and it is shown their names.
 */
export async function listTools(client: Client): Promise<ListedTool[]> {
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
    await client.listTools();
    return [...tools.values()];
  } finally {
    transport.onmessage = deliver;
  }
}
