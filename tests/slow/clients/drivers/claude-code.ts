import process from "node:process";
import {
  type Driver,
  DUMMY_KEY,
  installed,
  type Json,
  mapServers,
  PROMPT,
  runToEnd,
  type Setting,
  talkTo,
  textOf,
  writeInHome,
} from "../driver.ts";

// The package's install script would only link to this file.
const CLAUDE = installed(`@anthropic-ai/claude-code-linux-${process.arch}/claude`);

function commandFor({ servers }: Setting): string[] {
  const mcpServers = mapServers(servers, (server) => "url" in server ? { type: "http", ...server } : server);
  return [
    ...[CLAUDE, "--bare", "--strict-mcp-config"],
    ...["--mcp-config", writeInHome("mcp.json", JSON.stringify({ mcpServers }))],
    ...["--allowedTools", ...Object.keys(servers).map((name) => `mcp__${name}`)],
    "--print",
  ];
}

const envFor = ({ modelUrl }: Setting) => ({
  ANTHROPIC_BASE_URL: modelUrl,
  ANTHROPIC_API_KEY: DUMMY_KEY,
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
});

const prefix = (server: string) => `mcp__${server}__`;

export const claudeCode: Driver = {
  run: (setting) => runToEnd([...commandFor(setting), PROMPT], envFor(setting)),

  async runWith(person, setting) {
    const { send, messages } = talkTo([
      ...commandFor(setting),
      ...[
        "--input-format",
        "stream-json",
        "--output-format",
        "stream-json",
        "--verbose",
      ],
      ...["--permission-prompt-tool", "stdio"],
    ], envFor(setting));
    send({ type: "user", message: { role: "user", content: PROMPT } });
    for await (const { type, request_id, request } of messages()) {
      if (type === "result") return;
      if (type !== "control_request") continue;
      if (request.subtype !== "elicitation") {
        throw new Error(`Claude Code asked for ${request.subtype}`);
      }
      const response = person(request.message, request.requested_schema);
      send({ type: "control_response", response: { subtype: "success", request_id, response } });
    }
  },

  prefix,

  toolsIn: ({ tools = [] }) => tools.map(({ name, input_schema }: Json) => ({ name, schema: input_schema })),

  resultIn: ({ messages }) =>
    textOf(
      messages.flatMap(({ content }: Json) => content).findLast(({ type }: Json) => type === "tool_result")
        ?.content,
    ),

  eventsFor(call) {
    const [content_block, delta] = call
      ? [
        {
          type: "tool_use",
          id: call.id,
          name: prefix(call.server) + call.tool,
          input: {},
        },
        { type: "input_json_delta", partial_json: JSON.stringify(call.args) },
      ]
      : [{ type: "text", text: "" }, { type: "text_delta", text: "Done." }];
    const usage = { input_tokens: 1, output_tokens: 1 };
    const id = crypto.randomUUID();
    return [
      { type: "message_start", message: { id, type: "message", role: "assistant", content: [], usage } },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      {
        type: "message_delta",
        delta: { stop_reason: call ? "tool_use" : "end_turn" },
        usage,
      },
      { type: "message_stop" },
    ];
  },
};
