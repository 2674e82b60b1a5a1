/**
 * A kit as a command line: `expense_pay` is `expense pay <id>`.
 *
 * @module
 */

export { type CliOptions, runCli } from "./run-cli.ts";
