// Runs the payment recipe of docs/guides/timers.md, as that page has it.
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createKit } from "@afford/chat-kit";
import { runTimers } from "@afford/chat-kit/testing";
import { expect, it } from "../../support/bdd.ts";
import { inRepo } from "../../support/processes.ts";

const MINUTE = 60_000;

it("the payment recipe charges once when replies are lost and someone tries again", async (t) => {
  const page = await readFile(inRepo("docs/guides/timers.md"), "utf8");
  const [, sample] = /^## Payments.*?^```ts\n(.*?)^```/ms.exec(page)!;
  const folder = await mkdtemp(inRepo(".example-"));
  t.after(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, "order.ts"), `${sample}export { order };`);
  const { order } = await import(join(folder, "order.ts"));

  const keys: string[] = [];
  let row = { state: "pending", view: { cents: 100 } };
  const ctx = {
    find: () => row,
    setState: (_, state) => row = { ...row, state },
    charge(_, key) {
      if (keys.push(key) <= 12) throw new Error("The reply was lost");
    },
  };
  const kit = createKit({ resources: [order], ctx, principal: () => "me", system: () => "me", onError() {} });

  await kit.call("order_pay", { id: "1" });
  await runTimers(kit, { aheadMs: 40 * MINUTE });
  expect([row.state, keys.length]).toEqual(["needs_review", 12]);
  await kit.call("order_try_again", { id: "1" });
  await runTimers(kit, { aheadMs: 40 * MINUTE });
  expect([row.state, keys.length, new Set(keys).size]).toEqual(["paid", 13, 1]);
});
