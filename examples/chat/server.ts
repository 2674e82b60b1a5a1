// A chat over the expenses product: a React page at /, its route at /api/chat, and MCP at /mcp for the cards.
// Everyone who opens the page is EXPENSES_USER. A real product takes the caller from its own session.
import process from "node:process";
import { fileURLToPath } from "node:url";
import { defaultCard } from "@afford/chat-kit/card";
import { kitRouter } from "@afford/chat-kit/express";
import { localhostHostValidation } from "@modelcontextprotocol/express";
// @ts-types="@types/express"
import express from "express";
import { openExpensesKit, SERVER } from "../expenses/kit.ts";
import { listen, serve } from "../expenses/listen.ts";
import { chatRoute } from "./chat-route.ts";
import { chooseModel } from "./model.ts";

const { EXPENSES_DB, EXPENSES_USER = "manager", PORT = 3000 } = process.env;

/** A card inherits this from the sandbox page, so it can reach no server. */
const SANDBOX_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; " +
  "img-src data:; media-src data:; frame-ancestors http://localhost:* http://127.0.0.1:*";

const kit = await openExpensesKit({ file: EXPENSES_DB });
const auth = { token: EXPENSES_USER };
const card = defaultCard();
const { model, label } = chooseModel();
const router = kitRouter(kit, { ...SERVER, card, auth: () => auth });
const file = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

const app = express()
  .use(localhostHostValidation())
  .use(router)
  .post("/api/chat", express.json({ limit: "4mb" }), chatRoute({ kit, auth, card, model }))
  .get("/api/about", (_, response) => response.json({ user: EXPENSES_USER, model: label }))
  .get("/sandbox.html", (_, response, next) => {
    response.set("content-security-policy", SANDBOX_POLICY);
    next();
  })
  .use(express.static(file("public")), express.static(file("dist")));

serve(await listen(PORT), app, router);
