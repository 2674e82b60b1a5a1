import { statSync } from "node:fs";
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { fieldsOf } from "../../base/objects.ts";
import { EXIT } from "../../surfaces/cli/run-cli.ts";
import { sanitize, sanitizeLines } from "../../surfaces/cli/sanitize.ts";
import { Terminal } from "../../surfaces/cli/terminal.ts";
import { ConnectError } from "../mcp/connect.ts";
import { findOutdated, listSkills, type Output, packSkills, setPinned, syncSkills } from "./actions.ts";
import { packOptionsError } from "./pack.ts";
import type { Row } from "./sync.ts";

/** The statuses that make a command exit with 1. Only `outdated` reports the last three. */
const FAILING = ["refused", "new", "changed", "gone"];

/** Runs `chat-kit skills` with the words that follow it, and returns the exit code. */
export async function run(argv: string[]): Promise<number> {
  const terminal = new Terminal();
  const rows: Row[] = [];
  function report(row: Row): Promise<void> {
    rows.push(row);
    const line = `${row.status.padEnd(9)} ${row.name}${row.note ? `: ${row.note.replace(/\s+/g, " ")}` : ""}`;
    return terminal.print(`${sanitize(line)}\n`);
  }

  try {
    await programFor({ terminal, report }).parseAsync(argv, { from: "user" });
    if (!rows.length) {
      await terminal.printToStderr(argv[0] === "outdated" ? "No skill is outdated.\n" : "No skills.\n");
    }
    return rows.some(({ status }) => FAILING.includes(status)) ? EXIT.refused : EXIT.done;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
    await terminal.printToStderr(`${sanitize(fieldsOf(error).message)}\n`);
    return error instanceof ConnectError ? error.exitCode : EXIT.refused;
  } finally {
    terminal.close();
  }
}

function parseFolder(path: string): string {
  if (path && statSync(path, { throwIfNoEntry: false })?.isDirectory() !== false) return path;
  throw new InvalidArgumentError("Expected a folder.");
}

function programFor(output: Output): Command {
  const program = new Command("chat-kit skills")
    .description("Installs an MCP server's Agent Skills. A bearer token goes in CHAT_KIT_TOKEN.")
    .configureOutput({ outputError: (text, write) => write(sanitizeLines(text)) })
    .exitOverride();
  const dir = new Option("--dir <folder>", "Where the skills are installed").default(".claude/skills")
    .argParser(parseFolder);
  const header = new Option(
    "-H, --header <header>",
    'A header for the server, as "Name: value"; repeat for each',
  )
    .argParser((line, lines: string[] = []) => [...lines, line]);

  program.command("list [url]").description("List a server's skills, or the installed ones")
    .addOption(dir).addOption(header)
    .action((url, flags) => listSkills(url, flags, output));
  program.command("sync <url>").description("Install a server's skills, and update them")
    .addOption(dir).addOption(header)
    .option("--force", "Replace or remove a skill that was edited here")
    .option("--prune", "Remove the skills that the server no longer has")
    .action((url, flags) => syncSkills(url, flags, output));
  program.command("outdated [url]").description(
    "List the skills that differ from their server's, and change nothing",
  )
    .addOption(dir).addOption(header)
    .action((url, flags) => findOutdated(url, flags, output));
  program.command("pin <name>").description("Keep an installed skill as it is")
    .addOption(dir)
    .action(async (name, flags) => void await setPinned(name, true, flags, output));
  program.command("unpin <name>").description("Let sync update a skill again")
    .addOption(dir)
    .action(async (name, flags) => void await setPinned(name, false, flags, output));
  program.command("pack <source>").description(
    "Write the skills of a folder or a URL as a Claude Code plugin for npm",
  )
    .requiredOption("--name <package>", "The package's name, such as @acme/expenses-skills")
    .requiredOption("--version <version>", "The package's version")
    .requiredOption("--out <folder>", "Where to write it")
    .option("--description <text>", "What the plugin is for")
    .addOption(header)
    .action((source, flags, command) => {
      const mistake = packOptionsError(source, flags);
      if (mistake) command.error(`error: ${mistake}`);
      return packSkills(source, flags, output);
    });
  return program;
}
