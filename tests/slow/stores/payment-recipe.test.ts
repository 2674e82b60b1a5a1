// Runs the payment recipe of docs/guides/timers.md, as that page has it.
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { createKit, startWorker } from "@afford/chat-kit";
import { sqliteStores } from "@afford/chat-kit/sql";
import { runTimers } from "@afford/chat-kit/testing";
import { expect, it } from "../../support/bdd.ts";
import { inRepo } from "../../support/processes.ts";

const MINUTE = 60_000;

const page = await readFile(inRepo("docs/guides/timers.md"), "utf8");
const [, sample] = /^## Payments.*?^```ts\n(.*?)^```/ms.exec(page)!;
const folder = await mkdtemp(inRepo(".example-"));
await writeFile(join(folder, "order.ts"), `${sample}export { order };`);
const { order } = await import(join(folder, "order.ts")).finally(() => rm(folder, { recursive: true }));

const options = { resources: [order], principal: () => "me", system: () => "me", onError() {} };

it("the payment recipe charges once when replies are lost and someone tries again", async () => {
  const [keys, states]: string[][] = [[], []];
  let row = { state: "pending", view: { cents: 100 } };
  const ctx = {
    find: () => row,
    setState(_, state) {
      states.push(state);
      return row = { ...row, state };
    },
    charge(_, key) {
      if (keys.push(key) <= 12) throw new Error("The reply was lost");
      return "charged";
    },
  };
  const kit = createKit({ ...options, ctx });

  await kit.call("order_pay", { id: "1" });
  await runTimers(kit, { aheadMs: 40 * MINUTE });
  expect([row.state, keys.length]).toEqual(["needs_review", 12]);
  await kit.call("order_try_again", { id: "1" });
  await runTimers(kit, { aheadMs: 40 * MINUTE });
  expect(states).toEqual(["charging", "needs_review", "charging", "charged", "paid"]);
  expect([keys.length, new Set(keys).size]).toEqual([13, 1]);
});

it("a subscriber hears of a payment once, although the kit dies right after the charge", {
  timeout: MINUTE,
}, async (t) => {
  const directory = await mkdtemp(join(tmpdir(), "payment-"));
  t.after(() => rm(directory, { recursive: true }));
  const [keys, events] = [[], []];
  const [died, heard] = [Promise.withResolvers(), Promise.withResolvers()];

  async function open({ dies }) {
    const db = new DatabaseSync(join(directory, "shop.db"));
    db.exec("CREATE TABLE IF NOT EXISTS orders AS SELECT 'pending' AS state");
    const ctx = {
      find: () => ({ state: db.prepare("SELECT state FROM orders").get().state, view: { cents: 100 } }),
      setState(_, state) {
        db.prepare("UPDATE orders SET state = ?").run(state);
        if (!dies || state !== "charged") return ctx.find();
        // Like a dead process, this kit stores nothing more, and neither renews nor releases its leases.
        db.close();
        died.resolve();
        return new Promise(() => {});
      },
      charge(_, key) {
        keys.push(key);
        return "charged";
      },
    };
    const receipts = { on: ["order_mark_paid"], handle: (event) => heard.resolve(events.push(event)) };
    const stores = await sqliteStores(db, dies ? { leaseMs: 100 } : {});
    return { db, ctx, kit: createKit({ ...options, ...stores, ctx, subscribers: { receipts } }) };
  }

  const first = await open({ dies: true });
  await first.kit.call("order_pay", { id: "1" });
  const dead = await startWorker(first.kit, { shutdownTimeoutMs: 0 });
  await died.promise;
  await dead.stop();

  const second = await open({ dies: false });
  expect([second.ctx.find().state, events]).toEqual(["charged", []]);
  const worker = await startWorker(second.kit);
  t.after(() => worker.stop());
  await heard.promise;
  await worker.stop();
  await runTimers(second.kit, { aheadMs: 24 * 60 * MINUTE });

  expect([second.ctx.find().state, keys.length]).toEqual(["paid", 1]);
  expect(events).toMatchObject([{ capability: "order_mark_paid", from: "charged", to: "paid" }]);
  second.db.close();
});
