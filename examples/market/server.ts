// The market on Express: a web page at /, MCP at /mcp, HTTP under /api/kit, and the provider's webhook.
// A user's id is their bearer token.
import process from "node:process";
import { startWorker } from "@afford/chat-kit";
import { defaultCard } from "@afford/chat-kit/card";
import { kitRouter } from "@afford/chat-kit/express";
import { skillOf } from "@afford/chat-kit/skills";
// @ts-types="@types/express"
import express from "express";
import { pageWithUsers } from "../expenses/choose-user.ts";
import { listen, serve } from "../expenses/listen.ts";
import { checkout } from "./checkout.ts";
import { openDatabase } from "./database/open.ts";
import { createMarket } from "./kit.ts";
import { Provider } from "./provider.ts";
import { seed } from "./seed.ts";
import { USERS } from "./users.ts";
import { webhook } from "./webhook.ts";

const { DATABASE_URL, WEBHOOK_SECRET, SHOP_WEBHOOKS = "{}", PAY_WITHIN_SECONDS, PORT = 3000 } = process.env;

const database = await openDatabase(DATABASE_URL);
const provider = new Provider();
const market = createMarket(database, {
  provider,
  endpoints: JSON.parse(SHOP_WEBHOOKS),
  payWithinMs: Number(PAY_WITHIN_SECONDS) * 1000 || undefined,
});
await seed(market, "alder");
await seed(market, "birch");
// On PGlite the timers are in memory, and the router runs them.
const worker = DATABASE_URL ? await startWorker(market) : undefined;

const skill = skillOf(market, {
  name: "market",
  description: "Use it for a shop's orders, payments, refunds, stock and reports.",
});
const listening = await listen(PORT);
const router = kitRouter(market, {
  name: "market",
  version: "1.0.0",
  card: defaultCard(),
  approvalUrl: listening.url,
  skills: [skill],
});
const app = express().use(router);
// With no secret set, nobody can sign a webhook.
app.post("/webhooks/payments", webhook(market, WEBHOOK_SECRET || crypto.randomUUID()));
app.all("/checkout/:shop/:order_id", checkout(market));
provider.url = listening.url;

const users = USERS.map(({ id, shop, role }) => ({ id, title: `${id} (${shop} ${role})` }));
app.get("/", pageWithUsers({ title: "Market", cookie: "market_user", users }));

serve(listening, app, router, async () => {
  await worker?.stop();
  await database.close();
});
