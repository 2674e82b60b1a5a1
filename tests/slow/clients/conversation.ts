// Runs in the sandbox: starts the servers, the model and one client, and prints what happened as JSON.
import { readFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import process from "node:process";
import { command, start } from "../../support/processes.ts";
import { type Server, writeInHome } from "./driver.ts";
import { DRIVERS } from "./drivers/mod.ts";
import { startModel } from "./model.ts";
import { alone, personWhoNotes, withPerson } from "./scripts.ts";

if (
  process.getuid!() !== 65534 ||
  Object.keys(networkInterfaces()).join() !== "lo"
) {
  throw new Error("Cannot run a client outside the sandbox");
}

const [client, transport, script] = process.argv.slice(2);
const driver = DRIVERS[client as keyof typeof DRIVERS];

// The test can't end a process of another user, so this one sets its own limit.
setTimeout(() => {
  throw new Error(`${client} did not finish in three minutes`);
}, 180_000);

async function serve(path: string, ...args: string[]): Promise<Server> {
  if (transport === "stdio") return command(path, ...args);
  const [origin] = await start(path, { args, env: { PORT: "0" } }).until("stdout", /http:\S+(?=\s)/);
  return { url: `${origin}/mcp`, headers: { Authorization: "Bearer manager" } };
}

const paymentsFile = writeInHome("payments.txt", "");
const [bills, expenses, model] = await Promise.all([
  serve("tests/slow/clients/bills-server.ts", transport, paymentsFile),
  serve(
    transport === "stdio" ? "examples/expenses/stdio.ts" : "examples/expenses/server.ts",
  ),
  startModel<object>(driver, script === "alone" ? alone : withPerson),
]);
const setting = { modelUrl: model.url, servers: { bills, expenses } };
const questions: string[] = [];

await (script === "alone" ? driver.run(setting) : driver.runWith!(personWhoNotes(questions), setting));
const seen = await Promise.race([model.result, undefined]);
if (!seen) throw new Error(`${client} ended before the model had finished`);

const payments = readFileSync(paymentsFile, "utf8").match(/.+/g) ?? [];
process.stdout.write(JSON.stringify({ ...seen, questions, payments }), () => process.exit(0));
