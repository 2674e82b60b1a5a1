import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll } from "#testing";
import { runIn } from "./cli-session.ts";
import { type Child, command, start } from "./processes.ts";
import { serve } from "./servers.ts";

/** `chat-kit mcp` in one child process that runs many commands. Call it within `describe`. */
export function useMcpCli() {
  let child: Child;
  beforeAll(() => void (child = start("tests/fixtures/mcp-cli-session.ts")));
  afterAll(() => child.stop());
  return {
    run: (...argv: string[]) => runIn(child, undefined, argv),
    runAs: (token: string, ...argv: string[]) => runIn(child, token, argv),
    child: () => child,
  };
}

export const shellLine = (words: string[]) =>
  words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");

/** The shell command that runs a file on the runtime that is running the tests. */
export function commandLine(path: string, ...rest: string[]) {
  const { command: program, args } = command(path, ...rest);
  return shellLine([program, ...args]);
}

/**
 * A server on no SDK, which can say what none would. It lists its tools one to a page. A call's answer is its
 * argument `reply`, or else its name and arguments.
 */
export async function serveByHand(era: "legacy" | "modern", tools: unknown[]) {
  const seen: IncomingHttpHeaders[] = [];
  const server = await serve(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    seen.push(request.headers);
    const { id, method, params = {} } = JSON.parse(await text(request));
    const send = (body: object) =>
      response.setHeader("content-type", "application/json").end(
        JSON.stringify({ jsonrpc: "2.0", id, ...body }),
      );
    const answer = (result: object) =>
      send({
        result: {
          ...era === "modern" && { resultType: "complete", ttlMs: 0, cacheScope: "private" },
          ...result,
        },
      });
    const capabilities = { tools: {}, resources: {} };
    const { name, arguments: args, cursor = "0", uri } = params;
    if (id === undefined) response.writeHead(202).end();
    else if (method === "server/discover" && era === "modern") {
      answer({ supportedVersions: ["2026-07-28"], capabilities });
    } else if (method === "initialize") {
      answer({ protocolVersion: "2025-06-18", capabilities, serverInfo: { name: "by-hand", version: "1" } });
    } else if (method === "tools/list") {
      answer({
        tools: [tools[+cursor]],
        nextCursor: +cursor + 1 < tools.length ? `${+cursor + 1}` : undefined,
      });
    } else if (method === "resources/read" && uri.startsWith("here:")) {
      answer({ contents: [{ uri, text: "read" }] });
    } else if (method !== "tools/call") send({ error: { code: -32601, message: "Not found" } });
    else if (name === "hang_up") hangUp(response);
    else if (name === "silent") return;
    else if (args.reply) args.reply.error ? send(args.reply) : answer(args.reply);
    else answer({ content: [], structuredContent: { name, args } });
  });
  return { ...server, seen };
}

function hangUp(response: ServerResponse) {
  response.writeHead(200, { "content-type": "text/event-stream" }).end(": working\n\n");
}
