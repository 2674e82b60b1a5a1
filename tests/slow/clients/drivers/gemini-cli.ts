import process from "node:process";
import {
  type Driver,
  DUMMY_KEY,
  installed,
  type Json,
  mapServers,
  PROMPT,
  runToEnd,
  writeInHome,
} from "../driver.ts";

const GEMINI = [process.execPath, installed("@google/gemini-cli/bundle/gemini.js")];

const prefix = (server: string) => `mcp_${server}_`;

export const geminiCli: Driver = {
  run({ modelUrl, servers }) {
    const settings = {
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
      // With nobody attached, the model is offered only the tools of trusted servers.
      mcpServers: mapServers(servers, (server) => ({
        ..."url" in server && { type: "http" },
        ...server,
        trust: true,
      })),
    };
    writeInHome(".gemini/settings.json", JSON.stringify(settings));
    // With no model named, it first asks another model which one to use.
    return runToEnd([...GEMINI, "--model", "gemini-2.5-pro", "--prompt", PROMPT], {
      GOOGLE_GEMINI_BASE_URL: modelUrl,
      GEMINI_API_KEY: DUMMY_KEY,
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      GEMINI_CLI_NO_RELAUNCH: "true",
    });
  },

  prefix,

  toolsIn: ({ tools = [] }) =>
    tools.flatMap(({ functionDeclarations = [] }: Json) => functionDeclarations)
      .map(({ name, parametersJsonSchema }: Json) => ({ name, schema: parametersJsonSchema })),

  resultIn({ contents }) {
    const last = contents.flatMap(({ parts }: Json) => parts).findLast((part: Json) => part.functionResponse);
    return last && Object.values(last.functionResponse.response).join("\n");
  },

  eventsFor(call) {
    const part = call
      ? {
        functionCall: { id: call.id, name: prefix(call.server) + call.tool, args: call.args },
      }
      : { text: "Done." };
    return [{
      candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
    }];
  },
};
