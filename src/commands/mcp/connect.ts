import {
  Client,
  type ClientOptions,
  DEFAULT_REQUEST_TIMEOUT_MSEC,
  ProtocolError,
  type Transport,
} from "@modelcontextprotocol/client";
import { parseWebUrl } from "../../base/base-url.ts";
import { answerWithin } from "../../base/timers.ts";
import { EXIT } from "../../surfaces/cli/run-cli.ts";
import { sanitize } from "../../surfaces/cli/sanitize.ts";
import type { Terminal } from "../../surfaces/cli/terminal.ts";
import { reasonOf } from "./failures.ts";
import { HttpTransport } from "./http-transport.ts";
import { ServerProcess } from "./server-process.ts";

/** A server, as the command line names it: by `url` or by `stdio`. */
export interface Server {
  url?: string;
  /** The shell command that starts a local server. */
  stdio?: string;
  /** Each `--header`, as `Name: value`. */
  headers?: string[];
  /** The value of CHAT_KIT_TOKEN. An `Authorization` header overrides it. */
  token?: string;
  /** How many milliseconds to wait for each answer. */
  timeout?: number;
}

/** A connected client. */
export interface Connection {
  client: Client;
  /** The `timeout` to give each request. */
  timeout?: number;
  /** Why a request failed, as one line that is safe to print. */
  explain(error: unknown): string;
  /** Ends the session, or the local server and all that it started. It never rejects. */
  close(): Promise<void>;
}

/** Why there is no connection, as one line that is safe to print. */
export class ConnectError extends Error {
  readonly exitCode: number;

  constructor(message: string, exitCode: number = EXIT.usage, cause?: unknown) {
    super(message, { cause });
    this.exitCode = exitCode;
  }
}

/**
 * Connects to a server of either protocol era. A local server's stderr and the SDK's warnings go to the terminal, as
 * text. Rejects only with a ConnectError, and leaves nothing running when it does.
 */
export function connect(server: Server, terminal: Terminal, options?: ClientOptions): Promise<Connection> {
  const print = (line: unknown): void => void terminal.printToStderr(`${sanitize(line)}\n`);
  const newClient = (mode: "auto" | "legacy"): Client =>
    new Client({ name: "chat-kit", version: "1" }, {
      versionNegotiation: { mode },
      logger: { warn: print },
      ...options,
    });
  return server.stdio === undefined
    ? overHttp(server, newClient("auto"))
    : overStdio(server, newClient, (line) => print(`[server] ${line.replaceAll("\t", "  ")}`));
}

async function overHttp(
  { url: address = "", headers: lines = [], token, timeout }: Server,
  client: Client,
): Promise<Connection> {
  const url = parseWebUrl(address);
  // The address is not repeated, since it may hold a password.
  if (!url) {
    throw new ConnectError(
      "error: the server's address must be an http or https URL with no password, such as https://example.com/mcp",
    );
  }
  const headers = headersOf(lines, token?.trim());
  const secrets = [...headers.values(), ...url.searchParams.values()];
  const transport = new HttpTransport(url, { requestInit: { headers } });
  const explain = (error: unknown): string => reasonOf(error, secrets);
  try {
    await handshake(client, transport, timeout);
    return { client, timeout, explain, close: () => transport.close() };
  } catch (error) {
    await transport.close();
    throw new ConnectError(
      `Cannot connect to ${url.origin}${url.pathname}: ${explain(error)}`,
      EXIT.refused,
      error,
    );
  }
}

/** The SDK's own timeout does not cover the notification that ends a handshake. */
async function handshake(
  client: Client,
  transport: Transport,
  timeout = DEFAULT_REQUEST_TIMEOUT_MSEC,
): Promise<void> {
  await answerWithin(timeout, "server", client.connect(transport, { timeout }));
}

function headersOf(lines: string[], token: string | undefined): Headers {
  const headers = new Headers();
  function append(line: string, mistake: string): void {
    try {
      // Deno would send a value that has a line break as an empty one.
      const [, name, value] = /^([^:]+):([\t -~\xa0-\xff]*)$/.exec(line.trim())!;
      headers.append(name, value);
    } catch {
      // The runtime's own message would repeat the value.
      throw new ConnectError(`error: ${mistake}`);
    }
  }
  for (const line of lines) append(line, '--header must be "Name: value", on one line of plain characters');
  if (token && !headers.has("authorization")) {
    append(
      `authorization: Bearer ${token}`,
      "CHAT_KIT_TOKEN has a character that is not allowed in a header",
    );
  }
  return headers;
}

async function overStdio(
  { url, stdio = "", headers, timeout }: Server,
  newClient: (mode: "auto" | "legacy") => Client,
  onStderr: (line: string) => void,
): Promise<Connection> {
  if (!stdio.trim()) throw new ConnectError("error: --stdio needs the command that starts the server");
  if (url !== undefined || headers?.length) {
    throw new ConnectError("error: --stdio can't be combined with a URL or with --header");
  }
  // The older protocol era is tried first, since some older servers crash or hang on the newer handshake.
  for (let mode: "auto" | "legacy" = "legacy";; mode = "auto") {
    const client = newClient(mode);
    const child = new ServerProcess(stdio, onStderr);
    const explain = (error: unknown): string =>
      child.exitReason && !(error instanceof ProtocolError)
        ? `The server has stopped: ${child.exitReason}`
        : reasonOf(error, []);
    try {
      await handshake(client, child, timeout);
      return { client, timeout, explain, close: () => child.close() };
    } catch (error) {
      const reason = child.exitReason ?? reasonOf(error, []);
      await child.close();
      if (mode === "legacy" && error instanceof ProtocolError) continue;
      // The command is not repeated, since it may hold a key.
      const advice = /\s/.test(stdio.trim())
        ? ""
        : ". If its command has several words, put them all in quotes";
      throw new ConnectError(`Cannot start the server: ${reason}${advice}`, EXIT.refused);
    }
  }
}
