import process from "node:process";
import {
  type Driver,
  DUMMY_KEY,
  installed,
  type Json,
  mapServers,
  PROMPT,
  runToEnd,
  textOf,
  writeInHome,
} from "../driver.ts";

// The package's install script would only link to this file.
const OPENCODE = installed(`opencode-linux-${process.arch}/bin/opencode`);

const prefix = (server: string) => `${server}_`;

export const opencode: Driver = {
  run({ modelUrl, servers }) {
    const options = { baseURL: `${modelUrl}/v1`, apiKey: DUMMY_KEY };
    const config = {
      model: "mock/mock",
      provider: {
        mock: { npm: "@ai-sdk/openai-compatible", options, models: { mock: {} } },
      },
      mcp: mapServers(
        servers,
        (server) =>
          "url" in server
            ? { type: "remote", ...server, oauth: false }
            : { type: "local", command: [server.command, ...server.args] },
      ),
    };
    writeInHome("project/opencode.json", JSON.stringify(config));
    return runToEnd([OPENCODE, "run", "--pure", "--title", "Test", PROMPT], {
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
    });
  },

  prefix,

  toolsIn: ({ tools = [] }) =>
    tools.map(({ function: { name, parameters } }: Json) => ({ name, schema: parameters })),

  resultIn: ({ messages }) => textOf(messages.findLast(({ role }: Json) => role === "tool")?.content),

  eventsFor(call) {
    const called = call &&
      { name: prefix(call.server) + call.tool, arguments: JSON.stringify(call.args) };
    const delta = call
      ? {
        tool_calls: [{ index: 0, id: call.id, type: "function", function: called }],
      }
      : { content: "Done." };
    return [{
      choices: [{ index: 0, delta, finish_reason: call ? "tool_calls" : "stop" }],
    }];
  },
};
