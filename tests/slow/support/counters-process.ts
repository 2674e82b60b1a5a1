// A process of the counters, on DATABASE. With ADD it adds to that counter, and dies at the moment that DIE names.
// Otherwise it is a worker that posts events to RECEIVER, and dies when the answer says so.
import process from "node:process";
import { startWorker } from "@afford/chat-kit";
import { counterKit } from "./counters.ts";
import { openStores } from "./order-stores.ts";

const { DATABASE = "", RECEIVER = "", ADD, DIE } = process.env;
const { sql, stores } = await openStores(DATABASE);
const dieIf = (isTime: boolean) => isTime && process.kill(process.pid, "SIGKILL");
process.stdin.on("end", () => process.exit()).resume();

const transaction: typeof stores.transaction = async (run, call) => {
  await stores.transaction((inside) => run(inside).then(() => dieIf(DIE === "before commit")), call);
  dieIf(DIE === "after commit");
};
transaction.outside = stores.transaction.outside;

const kit = counterKit({ sql }, { ...stores, transaction }, {
  retry: { delayMs: 5, timeoutMs: 1000 },
  async handle(event, { signal }) {
    const response = await fetch(RECEIVER, { method: "POST", body: JSON.stringify(event), signal });
    dieIf(await response.text() === "die");
    if (!response.ok) throw new Error("The receiver has failed");
  },
});

if (ADD) await kit.call("counter_add", { id: ADD });
else await startWorker(kit).then(() => console.log("working"));
