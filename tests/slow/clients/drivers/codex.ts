import process from "node:process";
import {
  type Driver,
  DUMMY_KEY,
  installed,
  type Json,
  type Person,
  PROMPT,
  runToEnd,
  type Server,
  type Setting,
  talkTo,
  textOf,
  writeInHome,
} from "../driver.ts";

const CODEX = [process.execPath, installed("@openai/codex/bin/codex.js")];
const ENV = { MOCK_KEY: DUMMY_KEY };

// In full access, Codex shows no form. It accepts an empty one by itself, and declines one that has a field.
const FULL_ACCESS = `
    approval_policy = "never"
    sandbox_mode = "danger-full-access"
`;

function configure({ modelUrl, servers }: Setting, access: string): void {
  const config = `
    model = "mock"
    model_provider = "mock"
    ${access}
    analytics.enabled = false
    [model_providers.mock]
    name = "mock"
    base_url = "${modelUrl}/v1"
    wire_api = "responses"
    env_key = "MOCK_KEY"
  `;
  // Without the approval mode, Codex asks a question of its own before each write.
  const tables = Object.entries(servers).map(([name, server]) => `
    [mcp_servers.${name}]
    required = true
    default_tools_approval_mode = "approve"
    startup_timeout_sec = 60
    ${addressOf(server)}
  `);
  writeInHome(".codex/config.toml", config + tables.join(""));
}

const addressOf = (server: Server) =>
  "url" in server
    ? `url = "${server.url}"\nhttp_headers.Authorization = "${server.headers.Authorization}"`
    : `command = "${server.command}"\nargs = ${JSON.stringify(server.args)}`;

async function runAppServer(person: Person, setting: Setting, access: string): Promise<void> {
  configure(setting, access);
  const { send, messages } = talkTo([...CODEX, "app-server"], ENV);
  send({ id: "hello", method: "initialize", params: { clientInfo: { name: "test", version: "1" } } });
  for await (const { id, method, params, result, error } of messages()) {
    if (error) throw new Error(error.message);
    if (method === "turn/completed") return;
    if (method === "mcpServer/elicitation/request") {
      send({ id, result: person(params.message, params.requestedSchema) });
    } else if (id === "hello") {
      send({ method: "initialized" });
      send({ id: "thread", method: "thread/start", params: {} });
    } else if (id === "thread") {
      const input = [{ type: "text", text: PROMPT }];
      send({ id: "turn", method: "turn/start", params: { threadId: result.thread.id, input } });
    }
  }
}

export const codex: Driver = {
  run(setting) {
    configure(setting, FULL_ACCESS);
    return runToEnd([...CODEX, "exec", "--skip-git-repo-check", PROMPT], ENV);
  },

  runWith: (person, setting) => runAppServer(person, setting, ""),

  prefix: (server) => `mcp__${server}.`,

  toolsIn: ({ tools = [] }) =>
    tools.flatMap(({ name: namespace, tools = [] }: Json) =>
      tools.map(({ name, parameters }: Json) => ({ name: `${namespace}.${name}`, schema: parameters }))
    ),

  resultIn: ({ input }) =>
    textOf(
      input.findLast(({ type }: Json) => type === "function_call_output")
        ?.output,
    ),

  eventsFor(call) {
    const item = call
      ? {
        type: "function_call",
        call_id: call.id,
        namespace: `mcp__${call.server}`,
        name: call.tool,
        arguments: JSON.stringify(call.args),
      }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
    const response = { id: crypto.randomUUID() };
    return [
      { type: "response.created", response },
      { type: "response.output_item.done", item },
      { type: "response.completed", response },
    ];
  },
};

export const codexInFullAccess: Driver = {
  ...codex,
  runWith: (person, setting) => runAppServer(person, setting, FULL_ACCESS),
};
