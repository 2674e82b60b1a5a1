import process from "node:process";
import { timerDelay } from "../../base/timers.ts";
import { EXIT, readCommandLine } from "../../surfaces/cli/run-cli.ts";
import { sanitizedJson } from "../../surfaces/cli/sanitize.ts";
import { Terminal } from "../../surfaces/cli/terminal.ts";
import { callTool } from "./call-tool.ts";
import { connect, ConnectError, type Connection, type Server } from "./connect.ts";
import { type ListedTool, listTools } from "./list-tools.ts";
import { toolGrammar } from "./tool-grammar.ts";

const USAGE = `Usage: chat-kit mcp <url> [tool] [options]
       chat-kit mcp --stdio "<command>" [tool] [options]

Calls a tool of any MCP server. With no tool name, it lists the tools. Each tool has its own --help.

  --stdio "<command>"      Starts a local server with this shell command
  --header "Name: value"   Sends this header to the URL; repeat it for more
  --timeout <seconds>      Limits the wait for each answer; put it before the tool's name

A bearer token for the URL goes in CHAT_KIT_TOKEN.
`;

const CLIENT = {
  capabilities: { elicitation: { form: {}, url: {} } },
  // The SDK's own limit is 64, which a large server with small pages exceeds.
  listMaxPages: 10_000,
};

/** Runs `chat-kit mcp` with the words that follow it, and returns the exit code. */
export async function run(argv: string[]): Promise<number> {
  const terminal = new Terminal();
  let connection: Connection | undefined;
  try {
    if (argv[0] === "--help" || argv[0] === "-h") return await terminal.print(USAGE).then(() => EXIT.done);
    if (!argv.length) return await terminal.printToStderr(USAGE).then(() => EXIT.usage);
    const { server, words } = splitOffServer(argv);
    connection = await connect({ ...server, token: process.env.CHAT_KIT_TOKEN }, terminal, CLIENT);
    const name = server.stdio === undefined ? "chat-kit mcp <url>" : 'chat-kit mcp --stdio "<command>"';
    return await runConnected(connection, name, words, terminal);
  } catch (error) {
    if (!(error instanceof ConnectError)) throw error;
    await terminal.printToStderr(`${error.message}\n`);
    return error.exitCode;
  } finally {
    await connection?.close();
    terminal.close();
  }
}

/**
 * The server comes first. `--header` may be anywhere, since it is needed before the other flags are known.
 * `--timeout` must come before the tool's name, since many tools have a field of that name.
 */
function splitOffServer(argv: string[]): { server: Server; words: string[] } {
  const rest = [...argv];
  const headers: string[] = [];
  const words: string[] = [];
  let server: Server | undefined;
  let timeout: number | undefined;
  while (rest.length) {
    const word = rest.shift()!;
    const [, flag, value] = /^--(header|stdio|timeout)(?:=(.*))?$/s.exec(word) ?? [];
    if (flag === "header") headers.push(value ?? rest.shift() ?? "");
    else if (flag === "timeout" && words.every((one) => one.startsWith("-"))) {
      timeout = millisecondsOf(value ?? rest.shift());
    } else if (server) words.push(word);
    else server = flag ? { stdio: value ?? rest.shift() ?? "" } : { url: word };
  }
  return { server: { ...server, headers, timeout }, words };
}

function millisecondsOf(seconds: string | undefined): number {
  if (Number(seconds) > 0) return timerDelay(Math.ceil(Number(seconds) * 1000));
  throw new ConnectError("error: --timeout must be a number of seconds, greater than 0");
}

async function runConnected(
  connection: Connection,
  name: string,
  words: string[],
  terminal: Terminal,
): Promise<number> {
  let tools: ListedTool[];
  try {
    tools = await listTools(connection);
  } catch (error) {
    await terminal.printToStderr(`Cannot list the tools: ${connection.explain(error)}\n`);
    return EXIT.refused;
  }
  if (words.length === 1 && words[0] === "--json") {
    await terminal.print(`${sanitizedJson({ tools })}\n`);
    return EXIT.done;
  }
  if (!tools.length) {
    await terminal.printToStderr("The server has no tools.\n");
    return words.length ? EXIT.usage : EXIT.done;
  }
  const parsed = await readCommandLine(
    name,
    toolGrammar(tools, words),
    words.length ? words : ["--help"],
    terminal,
  );
  return typeof parsed === "number" ? parsed : await callTool(connection, parsed, terminal);
}
