// A process of the orders, on DATABASE. With CALL it makes that call and ends, with SERVE it is a server, and
// otherwise it runs a worker.
// FATE is what happens in its write number FATAL_WRITE: "throw", "die before commit" or "die after commit".
import process from "node:process";
import { startWorker } from "@afford/chat-kit";
import { orderKit } from "../../fixtures/sql-orders.ts";
import { serveKit } from "../../support/servers.ts";
import { openStores } from "./order-stores.ts";

const { DATABASE = "", CALL, SERVE, FATE, FATAL_WRITE = "1" } = process.env;
const { sql, stores } = await openStores(DATABASE);
const die = () => process.kill(process.pid, "SIGKILL");
let writes = 0;

const transaction: typeof stores.transaction = async (run, call) => {
  // A run that finds nothing to do is rolled back before its fate, which then falls to the next one.
  const fate = ++writes >= Number(FATAL_WRITE) && FATE;
  await stores.transaction(async (inside) => {
    const result = await run(inside);
    // By now the kit has stored the entry and the timers.
    if (fate === "throw") throw new Error("The write is rolled back");
    if (fate === "die before commit") die();
    return result;
  }, call);
  if (fate === "die after commit") die();
};
transaction.outside = stores.transaction.outside;

const kit = orderKit({ sql }, { ...stores, transaction });
process.stdin.on("end", () => process.exit()).resume();

if (CALL) {
  const [token, name, args] = JSON.parse(CALL);
  await kit.call(name, args, { token });
  process.exit();
}
if (SERVE) {
  const auth = (request: Request) => ({ token: request.headers.get("authorization")!.split(" ")[1] });
  console.log((await serveKit(kit, { auth })).mcp);
} else {
  await startWorker(kit);
  console.log("working");
}
