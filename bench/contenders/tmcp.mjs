import { ZodJsonSchemaAdapter } from "@tmcp/adapter-zod";
import { HttpTransport } from "@tmcp/transport-http";
import { McpServer } from "tmcp";
import { toolResult, toolsByHand } from "../work/orders.mjs";

/** tmcp asks for the input's JSON Schema on each modern call, and its own adapter converts it each time. */
class CachingAdapter extends ZodJsonSchemaAdapter {
  #converted = new Map();

  toJsonSchema(schema) {
    if (!this.#converted.has(schema)) {
      this.#converted.set(schema, super.toJsonSchema(schema));
    }
    return this.#converted.get(schema);
  }
}

export default function ({ tools }) {
  const server = new McpServer({ name: "orders", version: "1.0.0", description: "Orders" }, {
    adapter: new CachingAdapter(),
    capabilities: { tools: {} },
  });
  for (const { name, description, input, output, run } of toolsByHand(tools)) {
    server.tool({ name, description, schema: input, outputSchema: output }, (args) => toolResult(run(args)));
  }
  const transport = new HttpTransport(server, { path: "/mcp" });
  return { fetch: (request) => transport.respond(request) };
}
