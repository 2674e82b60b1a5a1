// Runs one command for each line of stdin, and ends both streams' output for it with a mark and its exit code.
import process from "node:process";
import { createInterface } from "node:readline";
import { runCli } from "@afford/chat-kit/cli";
import { connectKit } from "@afford/chat-kit/remote";
import { createShop } from "./shop.ts";

const [baseUrl] = process.argv.slice(2);
const kit = baseUrl ? await connectKit({ baseUrl }) : createShop();

for await (const line of createInterface({ input: process.stdin })) {
  const { argv, token } = JSON.parse(decodeURIComponent(line));
  const code = await runCli(kit, { name: "shop", argv, auth: { token } });
  for (const stream of [process.stdout, process.stderr]) stream.write(`<<exit ${code}>>`);
}
