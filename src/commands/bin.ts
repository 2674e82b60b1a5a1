#!/usr/bin/env node
/**
 * The program `chat-kit`: the command line of any kit that is served over HTTP, and the commands below.
 *
 * @module
 */

import process from "node:process";
import { fieldsOf } from "../base/objects.ts";
import { runRemoteCli } from "../surfaces/cli/remote-cli.ts";
import { EXIT } from "../surfaces/cli/run-cli.ts";

/** Runs a command with the words that follow its name, and returns the exit code. */
type Command = { run(argv: string[]): number | Promise<number> };

// A command is loaded only when it is used, since some commands need optional packages.
const COMMANDS = new Map<string, () => Promise<Command>>([
  ["init", () => import("./init/command.ts")],
  ["skills", () => import("./skills/command.ts")],
  ["mcp", () => import("./mcp/command.ts")],
  ["dev", () => import("./dev/command.ts")],
  ["types", () => import("./types/command.ts")],
]);

/** How Node, Deno and Bun name a package that is not in node_modules. */
const NOT_INSTALLED = /not (?:find package|find module|resolve) ['"]((?:@[\w.-]+\/)?\w[\w.-]*)['"/]/;
/** How Deno names a package that is not in the project's deno.json, when chat-kit is from JSR or a clone. */
const NOT_ADDED = /Import "([^"]+)" not a dependency/;

/** The command that installs the package that an import failed to find, or `undefined` for another error. */
function installCommand(error: unknown): string | undefined {
  const message = String(fieldsOf(error).message);
  const notAdded = NOT_ADDED.exec(message)?.[1];
  if (notAdded) return `deno add npm:${notAdded}`;
  const notInstalled = NOT_INSTALLED.exec(message)?.[1];
  return notInstalled && `npm install ${notInstalled}`;
}

async function main(argv: string[]): Promise<number> {
  let command: Command | undefined;
  try {
    command = await COMMANDS.get(argv[0])?.();
  } catch (error) {
    const install = installCommand(error);
    if (!install) throw error;
    console.error(`chat-kit ${argv[0]} needs another package. Install it beside chat-kit: ${install}`);
    return EXIT.refused;
  }
  return await (command?.run(argv.slice(1)) ?? runRemoteCli(argv, process.env.CHAT_KIT_TOKEN));
}

process.exitCode = await main(process.argv.slice(2));
