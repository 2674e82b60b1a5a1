import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { command, environment } from "./processes.ts";
import { bearer } from "./servers.ts";

/** The old SDK's client, and the new one's in each era of the protocol. */
export const ERAS = ["v1", "legacy", "modern"] as const;
export type Era = typeof ERAS[number];

interface Options {
  /** Answers the server's questions, as a person would. */
  elicit?(question: { message: string }): { action: "accept" | "decline" | "cancel"; content?: object };
  extensions?: object[];
  /** Whether it declares that it draws cards. */
  cards?: boolean;
}

/** What a client that draws cards declares. */
export const CARDS = {
  extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } },
};

/** The answer of a person who confirms. */
export const YES = { action: "accept", content: { confirm: true } } as const;

function newClient(era: Era, { elicit, extensions, cards }: Options) {
  const info = { name: "test", version: "1.0.0" };
  const capabilities = { ...elicit && { elicitation: {} }, ...cards && CARDS };
  const client = era === "v1" ? new ClientV1(info, { capabilities }) : new Client(info, {
    capabilities,
    extensions,
    ...era === "modern" && { versionNegotiation: { mode: "auto" } },
  });
  if (elicit) {
    client.setRequestHandler(
      era === "v1" ? ElicitRequestSchema : "elicitation/create",
      ({ params }) => elicit(params),
    );
  }
  return client as Client;
}

/** Connects, and lists the tools: only then do clients check results against output schemas. */
async function ready(era: Era, options: Options, transport: unknown) {
  const client = newClient(era, options);
  await client.connect(transport as never);
  if (era === "modern" && client.getProtocolEra() !== "modern") {
    throw new Error("The client fell back to legacy");
  }
  await client.listTools();
  return client;
}

/** An MCP client over HTTP. */
export function httpClient(
  era: Era,
  url: string,
  options: Options & { token?: string; fetch?: typeof fetch } = {},
) {
  const Transport = era === "v1" ? HttpV1 : StreamableHTTPClientTransport;
  const init = { requestInit: { headers: bearer(options.token) }, fetch: options.fetch };
  return ready(era, options, new Transport(new URL(url), init));
}

/** An MCP client of a TypeScript file, over stdio. */
export function stdioClient(
  era: Era,
  path: string,
  options: Options & { env?: Record<string, string> } = {},
) {
  const Transport = era === "v1" ? StdioV1 : StdioClientTransport;
  return ready(
    era,
    options,
    new Transport({ ...command(path), env: environment(options.env), stderr: "ignore" }),
  );
}
