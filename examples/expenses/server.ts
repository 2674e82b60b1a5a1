// The expenses product on Express: MCP at /mcp, and HTTP under /api/kit. A user's id is their bearer token.
import process from "node:process";
import { kitRouter } from "@afford/chat-kit/express";
// @ts-types="@types/express"
import express from "express";
import { createExpensesKit, SERVER } from "./kit.ts";
import { listen } from "./listen.ts";

const { EXPENSES_DB, EXPENSES_USER, EDGE_KEY = "example" } = process.env;

const router = kitRouter(createExpensesKit({ file: EXPENSES_DB }), {
  ...SERVER,
  // EXPENSES_USER stands in for callers who can't send a token.
  auth: (request) => ({
    token: request.headers.get("authorization")?.replace(/^Bearer /i, "") ?? EXPENSES_USER,
  }),
  isEdge: (request) => request.headers.get("x-edge-key") === EDGE_KEY,
});

listen(express().use(router), router, 3000);
