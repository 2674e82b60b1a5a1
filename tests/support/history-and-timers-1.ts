import { memoryLedger, startWorker } from "@afford/chat-kit";
import { expect } from "#testing";
import type { Sql } from "../fixtures/sql-invoices.ts";
import { type Ctx, orderKit, type Stores } from "../fixtures/sql-orders.ts";
import { inRepo } from "./processes.ts";

export const storesDumpPath = (database: "postgres" | "sqlite") =>
  inRepo(`tests/fixtures/dumps/history-and-timers-1.${database}.sql`);

/** The `effectKey` of the attempt at the receipt that failed before the dump. */
const FIRST_EFFECT_KEY = "1a05ef2215247446ec593124316cdf07a094d78d46d12431c5207f864c5afbf2";

/** Checks that today's kit goes on from a restored dump. Its timer for the year 2200 is left. */
export async function expectHistoryAndTimers1(sql: Sql, stores: Stores) {
  const effectKeys: string[] = [];
  const during: Ctx["during"] = ({ move, effectKey }) => {
    if (move !== "confirm") return;
    effectKeys.push(effectKey);
    throw new Error("The mail server is still down");
  };
  const errors: string[] = [];
  const kit = orderKit({ sql, during }, {
    ledger: memoryLedger(),
    ...stores,
    onError: (error) => void errors.push(String(error)),
  });
  const call = (name: string, args: object) => kit.call(name, args, { token: "acme" });
  const historyOf = async (id: string) => (await call("order_history", { id })).data.entries;

  const stored = (await sql("SELECT entry FROM chat_kit_history ORDER BY number")).map(({ entry }) =>
    JSON.parse(String(entry))
  );
  expect(stored).toHaveLength(4);
  expect([...await historyOf("later"), ...await historyOf("overdue"), ...await historyOf("paid")]).toEqual(
    stored.toReversed(),
  );
  expect(stored[1]).toMatchObject({
    from: "pending",
    to: "paid",
    caller: "clerk of acme",
    summary: `it's "café" \\ 支払 💸`,
  });

  const before = [await call("order_get", { id: "overdue" }), await call("order_get", { id: "paid" })];
  const worker = await startWorker(kit);
  const after = await Promise.all(before.map(({ id, stamp }) => call("order_wait", { id, since: stamp })))
    .finally(worker.stop);
  expect(after.map(({ state }) => state)).toEqual(["expired", "unconfirmed"]);
  // The dump's note says that one of the two attempts has been made.
  expect(effectKeys).toEqual([FIRST_EFFECT_KEY]);
  expect(errors).toEqual(["Error: The mail server is still down"]);
  expect((await historyOf("paid")).map(({ to }) => to)).toEqual(["unconfirmed", "paid", "pending"]);
}
