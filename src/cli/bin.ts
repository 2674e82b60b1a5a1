#!/usr/bin/env node
/**
 * The program `chat-kit`: the command line of any kit that is served over HTTP, and the commands below.
 *
 * @module
 */

import process from "node:process";
import { runRemoteCli } from "./remote-cli.ts";

/** Runs a command with the words that follow its name, and returns the exit code. */
type Command = { run(argv: string[]): Promise<number> };

// Each is loaded only when it is used, since some need packages that the others don't.
const COMMANDS = new Map<string, () => Promise<Command>>([
  ["init", () => import("../init/command.ts")],
  ["skills", () => import("../skills-cli/command.ts")],
  ["dev", () => import("../workbench/command.ts")],
]);

const argv = process.argv.slice(2);
const command = await COMMANDS.get(argv[0])?.();
process.exitCode = await (command?.run(argv.slice(1)) ?? runRemoteCli(argv, process.env.CHAT_KIT_TOKEN));
