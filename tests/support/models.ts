// Every way in which a model reaches a kit, behind one function.
import { toAgentTools, toAiSdkTools } from "@afford/chat-kit/agent";
import { registerKit } from "@afford/chat-kit/mcp";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { type Era, ERAS, httpClient } from "./clients.ts";
import { INFO, serveKit } from "./servers.ts";
import { serveEdge } from "./surfaces.ts";

const ADA = { token: "ada" };

/** What a model can do, and all that it is given back. */
export interface Model {
  tools: { name: string; inputSchema }[];
  call(name: string, args?: unknown): Promise<{ body; text: string; all: string }>;
  close(): Promise<unknown>;
}

/** Calls the tools of an MCP client. A grouped server is given a capability's name in two parts. */
async function onClient(client, close = () => Promise.resolve(), isGrouped = false): Promise<Model> {
  return {
    tools: (await client.listTools()).tools,
    async call(name, args = {}) {
      const [, group, action] = isGrouped && /^(bill)_(.*)/.exec(name) || [];
      const call = group
        ? { name: group, arguments: { ...args as object, action } }
        : { name, arguments: args };
      const result = await client.callTool(call).catch(({ message }) => ({ content: [{ text: message }] }));
      return {
        body: result.structuredContent ?? {},
        text: result.content[0].text,
        all: JSON.stringify(result),
      };
    },
    close: () => client.close().then(close),
  };
}

const overHttp =
  (era: Era, start = serveKit as typeof serveKit | typeof serveEdge, fixed = {}) =>
  async (kit, options = {}, client = {}) => {
    const server = await start(kit, { ...options, ...fixed });
    return onClient(await httpClient(era, server.mcp, { ...ADA, ...client }), server.close, "tools" in fixed);
  };

const asAgent = (tools: Model["tools"], run): Promise<Model> =>
  Promise.resolve({
    tools,
    async call(name, args = {}) {
      const result = await run(name, args) ?? { data: {}, message: "No such tool" };
      return { body: result.data, text: result.message, all: JSON.stringify(result) };
    },
    close: () => Promise.resolve(),
  });

/** Each takes a kit, the server's options and the client's. */
export const MCP_MODELS: Record<string, (kit, options?, client?) => Promise<Model>> = {
  ...Object.fromEntries(ERAS.map((era) => [`a ${era} client on HTTP`, overHttp(era)])),
  "grouped tools": overHttp("legacy", serveKit, { tools: "grouped" }),
  "an edge": overHttp("modern", serveEdge),
  async "registerKit"(kit, options = {}, client = {}) {
    const handler = createMcpHandler(() => {
      const server = new McpServer(INFO);
      registerKit(server, kit, { lint: false, auth: ADA, ...options });
      return server;
    });
    const fetch = (url, init) => handler.fetch(new Request(url, init));
    return onClient(await httpClient("modern", "http://localhost/mcp", { ...client, fetch }), handler.close);
  },
};

export const MODELS: typeof MCP_MODELS = {
  ...MCP_MODELS,
  toAgentTools(kit, options = {}) {
    const tools = toAgentTools(kit, { auth: ADA, ...options });
    return asAgent(
      tools.map(({ name, input }) => ({ name, inputSchema: input.meta() })),
      (name, args) => tools.find((tool) => tool.name === name)?.execute(args, { ctx: null, toolUseId: "t" }),
    );
  },
  toAiSdkTools(kit, options = {}) {
    const tools = toAiSdkTools(kit, { auth: ADA, ...options });
    const schemaOf = ({ inputSchema }) =>
      inputSchema["~standard"].jsonSchema.input({ target: "draft-2020-12" });
    return asAgent(
      Object.entries(tools).map(([name, tool]) => ({ name, inputSchema: schemaOf(tool) })),
      (name, args) => tools[name]?.execute(args, { toolCallId: "t" }),
    );
  },
};

/** Runs a test with a model, and then closes it. */
export async function withModel(opening: Promise<Model>, test: (model: Model) => Promise<unknown>) {
  const model = await opening;
  await test(model).finally(model.close);
}
