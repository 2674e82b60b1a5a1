// The expenses product as an MCP server on stdio. EXPENSES_USER is the caller, and EXPENSES_DB a SQLite file.
import process from "node:process";
import { defaultCard } from "@afford/chat-kit/card";
import { kitRouter } from "@afford/chat-kit/express";
import { serveKitStdio } from "@afford/chat-kit/mcp";
// @ts-types="@types/express"
import express from "express";
import { openExpensesKit, SERVER } from "./kit.ts";
import { listen } from "./listen.ts";
import { expensesSkills } from "./skills.ts";
import { webPage } from "./web.ts";

const { EXPENSES_USER = "manager", EXPENSES_DB } = process.env;

const kit = await openExpensesKit({ file: EXPENSES_DB });

// Some chat apps can't ask a person to confirm. The model then gives them a link to this page.
const { server, url } = await listen(0);
server.on(
  "request",
  express().use(kitRouter(kit, { ...SERVER, lint: false })).get("/", webPage(EXPENSES_USER)),
);

serveKitStdio(kit, {
  ...SERVER,
  card: defaultCard(),
  approvalUrl: url,
  skills: expensesSkills(kit),
  auth: { token: EXPENSES_USER },
});
