import process from "node:process";
import { runCli } from "@afford/chat-kit/cli";
import { createShop } from "./shop.ts";

process.exitCode = await runCli(createShop(), {
  name: "shop",
  argv: process.argv.slice(2),
  auth: { token: "admin" },
});
