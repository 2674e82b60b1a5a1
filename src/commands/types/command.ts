import process from "node:process";
import { Command, CommanderError } from "commander";
import { withRemoteKit } from "../../surfaces/cli/remote-cli.ts";
import { EXIT } from "../../surfaces/cli/run-cli.ts";
import { sanitizeLines } from "../../surfaces/cli/sanitize.ts";
import { Terminal } from "../../surfaces/cli/terminal.ts";
import { printApi } from "./print-api.ts";

/** Runs `chat-kit types` with the words that follow it, and returns the exit code. */
export async function run(argv: string[]): Promise<number> {
  const command = new Command("chat-kit types")
    .description(
      "Prints the TypeScript type for connectKit<Api>, with the capabilities that the caller in CHAT_KIT_TOKEN may see.",
    )
    .argument("<baseUrl>", "the kit's HTTP API, such as https://example.com/api/kit")
    .configureOutput({ outputError: (text, write) => write(sanitizeLines(text)) })
    .showHelpAfterError()
    .exitOverride();
  try {
    command.parse(argv, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
    throw error;
  }

  return await withRemoteKit(command.args[0], process.env.CHAT_KIT_TOKEN, async ({ kit }) => {
    const { source, warnings } = await printApi(kit.list());
    const terminal = new Terminal();
    await terminal.print(source);
    for (const warning of warnings) await terminal.printToStderr(`warning: ${warning}\n`);
    const { stdoutError } = terminal;
    if (stdoutError) await terminal.printToStderr(`Cannot write the types: ${stdoutError.message}\n`);
    terminal.close();
    return stdoutError ? EXIT.refused : EXIT.done;
  });
}
