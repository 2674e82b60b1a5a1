import {
  createMcpHandler,
  isLegacyRequest,
  McpServer,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { toolResult, toolsByHand } from "../work/orders.mjs";

/** Schemas, settings and handlers are made once. Only registering them is left to the factory. */
function serverFactory(count) {
  const tools = toolsByHand(count).map(({ name, description, input, output, run }) => ({
    name,
    config: { description, inputSchema: input, outputSchema: output },
    handler: (args) => toolResult(run(args)),
  }));
  return () => {
    const server = new McpServer({ name: "orders", version: "1.0.0" });
    for (const { name, config, handler } of tools) {
      server.registerTool(name, config, handler);
    }
    return server;
  };
}

/** Takes both of the SDK's documented short cuts: a body that is parsed once, and JSON for legacy replies. */
export function http({ tools }) {
  const createServer = serverFactory(tools);
  const modern = createMcpHandler(createServer, { legacy: "reject" });
  return {
    async fetch(request) {
      const parsedBody = await request.json();
      if (!await isLegacyRequest(request, parsedBody)) {
        return modern.fetch(request, { parsedBody });
      }
      const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
      await createServer().connect(transport);
      return transport.handleRequest(request, { parsedBody });
    },
  };
}

export function stdio({ tools }) {
  serveStdio(serverFactory(tools));
}
