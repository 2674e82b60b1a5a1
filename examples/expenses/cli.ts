// The expenses product as a command line. EXPENSES_USER is the caller, and EXPENSES_DB a SQLite file.
import process from "node:process";
import { runCli } from "@afford/chat-kit/cli";
import { openExpensesKit } from "./kit.ts";

const { EXPENSES_USER = "manager", EXPENSES_DB } = process.env;

process.exitCode = await runCli(await openExpensesKit({ file: EXPENSES_DB }), {
  name: "deno task cli",
  argv: process.argv.slice(2),
  auth: { token: EXPENSES_USER },
});
