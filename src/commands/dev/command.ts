// `chat-kit dev` watches the author's files, and starts itself again to serve the workbench.
import { statSync } from "node:fs";
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { fieldsOf } from "../../base/objects.ts";
import { sanitize } from "../../surfaces/cli/sanitize.ts";
import { connectLines } from "./connect-lines.ts";
import { freePort, LOOPBACK, untilListening } from "./port.ts";
import { endWithCommand, runWatched } from "./watcher.ts";

const DEFAULT_PORT = 4747;
const [FAILED, USAGE] = [1, 2];

const HELP = `
The module exports \`kit\`, or a promise of it. It may also export \`callers\`, such as
{ Ada: { token: "ada" } }, and the \`card\` and \`fragments\` that your server uses.

Node 24, Deno and Bun run a .ts module as it is. Node 20 needs a .js module, or tsx:
  NODE_OPTIONS="--import tsx" chat-kit dev src/kit.ts`;

/** Runs `chat-kit dev` with the words that follow its name, and returns the exit code. */
export async function run(argv: string[]): Promise<number> {
  const command = new Command("chat-kit dev")
    .description("Serves the workbench for a module's exported kit, on this machine only.")
    .argument("<module>", "the file that exports the kit")
    .option("--port <number>", "the port, or 0 for a free one", parsePort, DEFAULT_PORT)
    .addOption(new Option("--serve").hideHelp())
    .addHelpText("after", HELP)
    .showHelpAfterError("Run chat-kit dev --help for more.")
    .exitOverride();
  try {
    command.parse(argv, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode && USAGE;
    throw error;
  }
  const [module] = command.args;
  const { port, serve } = command.opts<{ port: number; serve?: boolean }>();
  if (!serve) return await start(module, port);

  endWithCommand();
  await (await import("./server.ts")).serve(module, port);
  return 0;
}

async function start(module: string, wantedPort: number): Promise<number> {
  if (!statSync(module, { throwIfNoEntry: false })?.isFile()) {
    return fail(`there is no file "${module}"`, USAGE);
  }
  try {
    await import("@modelcontextprotocol/server");
  } catch (error) {
    const fix = "Run: npm install @modelcontextprotocol/server";
    return fail(`it needs the MCP SDK. ${fix} (${fieldsOf(error).message})`);
  }
  let port: number;
  try {
    port = await freePort(wantedPort);
  } catch (error) {
    const { code, message } = fieldsOf(error);
    const reason = code === "EADDRINUSE" ? `port ${wantedPort} is in use` : message;
    return fail(`${reason}; choose another with --port, or a free one with --port 0`);
  }

  const ended = new AbortController();
  untilListening(port, ended.signal).then((isUp) => isUp && printAddress(`http://${LOOPBACK}:${port}`));
  await runWatched(module, ["--serve", "--port", `${port}`, "--", module]).finally(() => ended.abort());
  return 0;
}

function printAddress(origin: string): void {
  const lines = connectLines(origin).map(([client, line]) => `  ${client}:\n    ${line}`).join("\n");
  console.log(
    `The workbench is at\n${origin}\n\nTo add its MCP server to a chat app or an agent:\n${lines}\n`,
  );
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError("Expected a whole number from 0 to 65535.");
}

function fail(reason: string, code = FAILED): number {
  console.error(sanitize(`Cannot start the workbench: ${reason}`));
  return code;
}
