import type { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { AuthInfo, CallOptions, Kit } from "../../contract/kit.ts";
import { startMemoryWorker } from "../../contract/memory-worker.ts";
import { maxBodyBytesOf } from "../hosting/body.ts";
import { createDrain, type ShutdownOptions } from "../hosting/drain.ts";
import type { McpServerOptions } from "./options.ts";
import { createServer, prepareServer } from "./server.ts";
import { type Agreement, createStdioPlainPath } from "./stdio-plain-path.ts";
import { createLineTransport } from "./stdio-transport.ts";

/** How a kit is served as MCP over stdio. */
export interface McpStdioOptions extends McpServerOptions, ShutdownOptions {
  /** The credentials of the one caller that this process serves. */
  auth?: AuthInfo;
}

/**
 * Serves a kit as MCP on this process's stdin and stdout. After this call, other output to stdout is sent to
 * stderr. When stdin ends, or on SIGTERM or SIGINT, running calls finish and the process exits with code 0.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { serveKitStdio } from "@afford/chat-kit/mcp";
 * declare const kit: Kit;
 *
 * serveKitStdio(kit, { name: "invoices", version: "1.0.0", auth: { token: "owner" } });
 * ```
 */
export function serveKitStdio(source: Kit, options: McpStdioOptions): void {
  const setup = prepareServer(source, options);
  const drain = createDrain(options);
  const write = takeStdout();
  const plain = createStdioPlainPath(setup, options.auth, drain, write);
  const transport = createLineTransport(write, drain, maxBodyBytesOf(source), plain);
  const worker = startMemoryWorker(source);

  function serverFor({ era }: Pick<Agreement, "era">): McpServer {
    const server = createServer(setup, {
      auth: () => options.auth,
      callOptions(fromMessage): CallOptions {
        // The SDK may drop a server that has only been probed, but never one that has run a tool.
        plain.agreement ??= { era, legacyClient: () => server.server.getClientCapabilities() };
        return Object.assign(fromMessage, { waitUntil: drain.track, closing: drain.closing });
      },
      track: drain.track,
    });
    return server;
  }
  serveStdio(serverFor, {
    transport,
    legacy: setup.servesLegacy ? "serve" : "reject",
    onerror: (error) => console.error(`chat-kit: ${error.message}`),
  });

  function stop(): void {
    process.stdin.off("data", transport.receive);
    drain.close(worker).then(() => process.exit(0));
  }
  process.stdin.on("data", transport.receive).on("error", stop).on("end", () => {
    transport.flush();
    stop();
  });
  process.stdout.on("error", stop);
  process.on("SIGTERM", stop).on("SIGINT", stop);
}

/**
 * Reserves stdout for the protocol, because one stray byte corrupts a response. Returns a function that
 * writes to it.
 */
function takeStdout(): (line: string) => Promise<void> {
  const { stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  stdout.write = stderr.write.bind(stderr);
  // Deno's and Bun's consoles don't write through `process.stdout`, so the console is redirected too.
  // `node:console` is not imported, because Workers load this file and may not have that module.
  const { Console } = process.getBuiltinModule("node:console");
  const diverted = new Console(stderr) as unknown as Record<string, unknown>;
  for (const method of CONSOLE_METHODS) Object.assign(console, { [method]: diverted[method] });

  // A write costs more than a call, so the lines that are ready in one turn share it.
  let lines = "";
  let written: Promise<void> | undefined;
  return (line) => {
    lines += line;
    return written ??= new Promise((resolve) =>
      process.nextTick(() => {
        const text = lines;
        [lines, written] = ["", undefined];
        write(text, () => resolve());
      })
    );
  };
}

// deno-fmt-ignore
const CONSOLE_METHODS = [
  "log", "info", "debug", "dir", "dirxml", "table", "count", "countReset", "group", "groupCollapsed", "groupEnd",
  "time", "timeLog", "timeEnd", "clear",
];
