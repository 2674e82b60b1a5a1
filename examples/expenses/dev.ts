// The expenses product in the workbench: `npm run workbench`. EXPENSES_DB names a SQLite file that outlasts a reload.
import process from "node:process";
import { openExpensesKit } from "./kit.ts";
import { USERS } from "./users.ts";

export const kit = await openExpensesKit({ file: process.env.EXPENSES_DB });

export const callers = Object.fromEntries(USERS.map(({ id }) => [id, { token: id }]));
