// Serves the bills. The arguments are the transport, and a file that gets a line for each payment.
import { appendFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import process from "node:process";
import { defaultCard } from "@afford/chat-kit/card";
import { createKitApp } from "@afford/chat-kit/express";
import { serveKitStdio } from "@afford/chat-kit/mcp";
import { createBills } from "./bills.ts";

const [transport, payments] = process.argv.slice(2);
const kit = createBills((id) => appendFileSync(payments, `${id}\n`));
// With a card, the server has `kit_confirm` and a manifest, which must not reach these clients' models.
const options = {
  name: "bills",
  version: "1.0.0",
  card: defaultCard(),
  approvalUrl: "http://127.0.0.1/desk",
};

if (transport === "stdio") serveKitStdio(kit, options);
else {
  const server = createKitApp(kit, options).listen(0, "127.0.0.1", () => {
    console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  });
}
