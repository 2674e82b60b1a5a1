// The expenses product in the workbench: `npm run workbench`. To keep the data across reloads, set
// EXPENSES_DB to a SQLite file.
import process from "node:process";
import { openExpensesKit } from "./kit.ts";
import { USERS } from "./users.ts";

export const kit = await openExpensesKit({ file: process.env.EXPENSES_DB });

export const callers = Object.fromEntries(USERS.map(({ id }) => [id, { token: id }]));
