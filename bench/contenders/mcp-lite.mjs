import { McpServer, StreamableHttpTransport } from "mcp-lite";
import { z } from "zod";
import { toolResult, toolsByHand } from "../work/orders.mjs";

export default function ({ tools }) {
  const server = new McpServer({ name: "orders", version: "1.0.0", schemaAdapter: z.toJSONSchema });
  for (const { name, description, input, output, run } of toolsByHand(tools)) {
    const handler = (args) => toolResult(run(args));
    server.tool(name, { description, inputSchema: input, outputSchema: output, handler });
  }
  const handle = new StreamableHttpTransport().bind(server);
  return { fetch: (request) => handle(request) };
}
