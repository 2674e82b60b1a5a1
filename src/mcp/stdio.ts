import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { stdoutUse } from "../base/stdout.ts";
import type { AuthInfo, Kit } from "../core/contract/kit.ts";
import { createDrain, type ShutdownOptions } from "../host/drain.ts";
import type { OwnConnection } from "./install.ts";
import type { McpServerOptions } from "./options.ts";
import { createServer, prepareServer } from "./server.ts";
import { createLineTransport } from "./stdio-transport.ts";

/** How a kit is served as MCP over stdio. */
export interface McpStdioOptions extends McpServerOptions, ShutdownOptions {
  /** The one caller that this process serves. */
  auth?: AuthInfo;
}

/**
 * A whole MCP server on this process's stdin and stdout, for both eras of the protocol. From now on, all else
 * that is written to stdout goes to stderr. When stdin ends, or on SIGTERM or SIGINT, running calls finish
 * and the process exits with 0.
 */
export function serveKitStdio(source: Kit, options: McpStdioOptions): void {
  const setup = prepareServer(source, options);
  const drain = createDrain(options);
  const transport = createLineTransport(takeStdout(), drain);
  const connection: OwnConnection = {
    auth: () => options.auth,
    callOptions: (fromMessage) =>
      Object.assign(fromMessage, { waitUntil: drain.track, closing: drain.closing }),
    track: drain.track,
  };
  serveStdio(() => createServer(setup, connection), {
    transport,
    legacy: setup.servesLegacy ? "serve" : "reject",
    onerror: (error) => console.error(`chat-kit: ${error.message}`),
  });

  function stop(): void {
    process.stdin.off("data", transport.receive);
    drain.close().then(() => process.exit(0));
  }
  process.stdin.on("data", transport.receive).on("error", stop).on("end", () => {
    transport.flush();
    stop();
  });
  process.stdout.on("error", stop);
  process.on("SIGTERM", stop).on("SIGINT", stop);
}

/** Keeps stdout for the protocol, since one stray byte there loses a response. Returns the way to write to it. */
function takeStdout(): (line: string) => Promise<void> {
  const { stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  stdoutUse.isReserved = true;
  stdout.write = stderr.write.bind(stderr);
  // Deno's and Bun's consoles don't write through `process.stdout`. Workers load this file, so no import.
  const { Console } = process.getBuiltinModule("node:console");
  const diverted = new Console(stderr) as unknown as Record<string, unknown>;
  for (const method of CONSOLE_METHODS) Object.assign(console, { [method]: diverted[method] });
  return (line) => new Promise((resolve) => write(line, () => resolve()));
}

// deno-fmt-ignore
const CONSOLE_METHODS = [
  "log", "info", "debug", "dir", "dirxml", "table", "count", "countReset", "group", "groupCollapsed", "groupEnd",
  "time", "timeLog", "timeEnd", "clear",
];
