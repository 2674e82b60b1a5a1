// The expenses product as an MCP server on stdio. EXPENSES_USER is the caller, and EXPENSES_DB a SQLite file.
import process from "node:process";
import { defaultCard } from "@afford/chat-kit/card";
import { serveKitStdio } from "@afford/chat-kit/mcp";
import { openExpensesKit, SERVER } from "./kit.ts";
import { expensesSkills } from "./skills.ts";

const { EXPENSES_USER = "manager", EXPENSES_DB } = process.env;

const kit = await openExpensesKit({ file: EXPENSES_DB });
serveKitStdio(kit, {
  ...SERVER,
  card: defaultCard(),
  skills: expensesSkills(kit),
  auth: { token: EXPENSES_USER },
});
