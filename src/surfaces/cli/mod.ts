/**
 * Turns a kit into a command line, where the capability `expense_pay` is the command `expense pay <id>`.
 *
 * @module
 */

export { type CliOptions, runCli } from "./run-cli.ts";
