// An edge: the same tools and API, with no domain code. It forwards each call to the server at OWNER_URL.
import process from "node:process";
import { defaultCard } from "@afford/chat-kit/card";
import { kitRouter } from "@afford/chat-kit/express";
import { connectKit } from "@afford/chat-kit/remote";
// @ts-types="@types/express"
import express from "express";
import { listen, serve } from "./listen.ts";
import { expensesSkills } from "./skills.ts";

const { OWNER_URL = "http://127.0.0.1:3000/api/kit", EDGE_KEY = "example", PORT = 3001 } = process.env;

const kit = await connectKit({ baseUrl: OWNER_URL, headers: { "x-edge-key": EDGE_KEY } });
const router = kitRouter(kit, {
  name: "expenses-edge",
  version: "1.0.0",
  card: defaultCard(),
  approvalUrl: new URL("/", OWNER_URL),
  skills: expensesSkills(kit),
});

serve(await listen(PORT), express().use(router), router);
