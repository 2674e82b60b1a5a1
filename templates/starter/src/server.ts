import { once } from "node:events";
import type { AddressInfo } from "node:net";
import process from "node:process";
import { cardPage, defaultCard } from "@afford/chat-kit/card";
import { kitRouter } from "@afford/chat-kit/express";
// @ts-types="@types/express"
import express from "express";
import { kit } from "./kit.ts";

// Only this machine can connect. Replace the demo sign-in before you change that.
const HOST = "127.0.0.1";
const PORT = Number(process.env.PORT || 3000);

const app = express();
const server = app.listen(PORT, HOST);
await once(server, "listening");
const url = `http://${HOST}:${(server.address() as AddressInfo).port}`;

// MCP at /mcp, and the HTTP API under /api/kit. A chat app that can't ask the person to confirm gets a link to
// `approvalUrl`.
app.use(kitRouter(kit, { name: "invoices", version: "0.1.0", card: defaultCard(), approvalUrl: url }));

// The card that chat apps show, as a web page. In this demo, whoever opens it is Ada.
app.get("/", (_request, response) => {
  response.send(cardPage({ baseUrl: "/api/kit", token: "ada", title: "Invoices" }));
});

console.log(`Web page  ${url}\nMCP       ${url}/mcp\nHTTP API  ${url}/api/kit`);
