import { resolve } from "node:path";
import { Command, CommanderError } from "commander";
import { fieldsOf } from "../../base/objects.ts";
import { EXIT } from "../../surfaces/cli/run-cli.ts";
import { sanitize, sanitizeLines } from "../../surfaces/cli/sanitize.ts";
import { nextSteps } from "./next-steps.ts";
import { findOwnPackage } from "./own-package.ts";
import { LOWEST_NODE } from "./package-json.ts";
import { writeProject } from "./project.ts";

/** Runs `chat-kit init` with the words that follow it, and returns the exit code. */
export function run(argv: string[]): number {
  let folder: string;
  try {
    folder = parseFolder(argv);
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  }

  try {
    const own = findOwnPackage();
    writeProject(resolve(folder), own);
    console.log(nextSteps(folder, own));
    return EXIT.done;
  } catch (error) {
    const reason = sanitize(String(fieldsOf(error).message).trim().replace(/\r?\n/g, " "));
    console.error(`Cannot create a project in "${sanitize(folder)}": ${reason}`);
    return EXIT.refused;
  }
}

/** The folder that the arguments name. For help or a mistake, Commander prints its text and throws. */
function parseFolder(argv: string[]): string {
  const command = new Command("chat-kit init")
    .description(
      `Writes a small working project: one resource on SQLite, a server and a test. It runs on Node ${LOWEST_NODE} or later.`,
    )
    .argument("<folder>", "a new or empty folder, or . for this one")
    .configureOutput({ outputError: (text, write) => write(sanitizeLines(text)) })
    .showHelpAfterError()
    .exitOverride();
  const [folder] = command.parse(argv, { from: "user" }).args;
  // An unset shell variable gives an empty name, which would otherwise mean this folder.
  if (!folder) command.error("error: the folder's name is empty");
  return folder;
}
