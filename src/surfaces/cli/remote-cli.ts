import { parseBaseUrl } from "../../base/base-url.ts";
import { fieldsOf } from "../../base/objects.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { AuthInfo, Kit } from "../../contract/kit.ts";
import { httpKitCall } from "../../sources/remote/http-call.ts";
import { createRemoteKit } from "../../sources/remote/remote-kit.ts";
import { request } from "../../sources/remote/request.ts";
import { rootCause } from "./root-cause.ts";
import { EXIT, runCli } from "./run-cli.ts";
import { sanitize, shellWord } from "./sanitize.ts";
import { Terminal } from "./terminal.ts";

const USAGE = `Usage: chat-kit <baseUrl> <command> [options]

Calls a kit over HTTP, with the bearer token in CHAT_KIT_TOKEN. To list its commands:

  chat-kit https://example.com/api/kit --help

Other commands, each with its own --help:

  chat-kit init <folder>   Writes a small working project
  chat-kit mcp <url>       Calls the tools of any MCP server
  chat-kit dev <module>    Serves the workbench for the module's exported kit
  chat-kit skills          Installs an MCP server's Agent Skills
  chat-kit types <baseUrl> Prints the TypeScript type for connectKit<Api>
`;

/** A kit that is served over HTTP, as the caller in CHAT_KIT_TOKEN sees it. */
export interface Connection {
  kit: Kit;
  baseUrl: string;
  auth: AuthInfo | undefined;
}

/** Runs one command of the kit whose base URL is the first argument, and returns the exit code. */
export async function runRemoteCli([address, ...argv]: string[], token: string | undefined): Promise<number> {
  if (address === undefined) return await finish(EXIT.usage, USAGE);
  if (address === "--help" || address === "-h") return await finish(EXIT.done, USAGE);
  return await withRemoteKit(
    address,
    token,
    ({ kit, baseUrl, auth }) => runCli(kit, { name: `chat-kit ${shellWord(baseUrl)}`, argv, auth }),
  );
}

/** Reads the manifest at an address and runs `use`, or prints why it can't. Returns the exit code. */
export async function withRemoteKit(
  address: string,
  token: string | undefined,
  use: (connection: Connection) => Promise<number>,
): Promise<number> {
  const url = parseBaseUrl(address);
  // The address is not repeated, since it may hold a password.
  if (!url) {
    const expected = "an http or https URL with no password or query, such as https://example.com/api/kit";
    return await finish(EXIT.usage, `error: the first argument must be ${expected}\n`);
  }

  const baseUrl = url.href;
  const auth = token?.trim() ? { token: token.trim() } : undefined;
  let kit: Kit;
  try {
    kit = createRemoteKit({
      manifest: await request({ baseUrl }, { path: "manifest", auth }),
      // There is no timeout, since a call may be slow and the person can press Ctrl-C.
      call: httpKitCall({ baseUrl, timeoutMs: Infinity }),
    });
  } catch (error) {
    return await finish(EXIT.refused, `${sanitize(manifestErrorText(error, baseUrl))}\n`);
  }
  return await use({ kit, baseUrl, auth });
}

function manifestErrorText(error: unknown, baseUrl: string): string {
  if (!ChatKitError.is(error)) return `No kit answers at ${baseUrl}: ${fieldsOf(error).message}`;
  if (error.code === "UNAUTHENTICATED") return `${error.code}: ${error.message} (check CHAT_KIT_TOKEN)`;
  const advice = baseUrl.endsWith("/api/kit") ? "" : " (check the path, which is often /api/kit)";
  if (!error.cause) return `Cannot read the manifest at ${baseUrl}: ${error.code}: ${error.message}${advice}`;
  const cause = rootCause(error);
  return `Cannot reach ${baseUrl}: ${cause.message || cause.code}`;
}

async function finish(code: number, text: string): Promise<number> {
  const terminal = new Terminal();
  await (code === EXIT.done ? terminal.print(text) : terminal.printToStderr(text));
  terminal.close();
  return code;
}
