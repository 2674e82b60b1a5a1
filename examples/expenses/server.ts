// The expenses product on Express: a web page at /, MCP at /mcp, and HTTP under /api/kit.
// A user's id is their bearer token.
import process from "node:process";
import { defaultCard } from "@afford/chat-kit/card";
import { kitRouter } from "@afford/chat-kit/express";
import { postgresLedger } from "@afford/chat-kit/sql";
// @ts-types="@types/express"
import express from "express";
// @ts-types="@types/pg"
import pg from "pg";
import { openExpensesKit, SERVER } from "./kit.ts";
import { listen, serve } from "./listen.ts";
import { expensesSkills } from "./skills.ts";
import { webPage } from "./web.ts";

const { DATABASE_URL, EXPENSES_DB, EXPENSES_USER, EDGE_KEY = "example", PORT = 3000 } = process.env;

// With DATABASE_URL, locks and idempotency keys are in PostgreSQL, where other servers share them.
const pool = DATABASE_URL ? new pg.Pool({ connectionString: DATABASE_URL }) : undefined;
// With no listener, the loss of an idle connection would end the process.
pool?.on("error", (error) => console.error(`PostgreSQL: ${error.message}`));
const ledger = pool && await postgresLedger(pool);

const kit = await openExpensesKit({ file: EXPENSES_DB, ledger });
const listening = await listen(PORT);
const router = kitRouter(kit, {
  ...SERVER,
  card: defaultCard(),
  approvalUrl: listening.url,
  skills: expensesSkills(kit),
  // EXPENSES_USER is the caller of a request that has no token.
  auth: (request) => ({
    token: request.headers.get("authorization")?.replace(/^Bearer /i, "") ?? EXPENSES_USER,
  }),
  isEdge: (request) => request.headers.get("x-edge-key") === EDGE_KEY,
});

serve(listening, express().use(router).get("/", webPage(EXPENSES_USER)), router);
