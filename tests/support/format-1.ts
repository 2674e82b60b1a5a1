import type { Ledger } from "@afford/chat-kit";
import { expect } from "#testing";
import { inRepo } from "./processes.ts";
import { createTables, invoiceKit, type Sql, tally } from "../fixtures/sql-invoices.ts";

export const dumpPath = (database: "postgres" | "sqlite") =>
  inRepo(`tests/fixtures/dumps/format-1.${database}.sql`);

/** Checks a restored dump, whose times have been moved so that all of it is live. */
export async function expectFormat1(sql: Sql, open: () => Promise<Ledger>) {
  const rows = () => sql("SELECT name, holder, expires_at, answer FROM chat_kit_ledger ORDER BY name");
  const restored = await rows();
  expect(restored).toHaveLength(3);
  const ledger = await open();
  for (const { name, answer } of restored) {
    const found = await ledger.acquire(String(name), "newcomer");
    expect(found).toEqual(answer ? { status: "answered", answer } : { status: "held" });
  }

  await createTables(sql);
  const kit = invoiceKit({ sql, ledger, name: "today" });
  const pay = (args: { id: string; memo?: string }, idempotencyKey: string) =>
    kit.call("invoice_pay", args, undefined, { idempotencyKey });
  const memo = `it's "café" \\ 支払 💸`;
  expect(await pay({ id: "i1", memo }, "answered")).toMatchObject({
    id: "i1",
    state: "paid",
    data: { receipt: `format 1: ${memo}` },
    replayed: true,
  });
  expect(await tally(sql)).toEqual({ executed: 0, settled: 0 });
  expect(await rows()).toEqual(restored);

  // Today's kit must name a lock and a key as the dump does, or two releases would not exclude each other.
  const asked: string[] = [];
  const acquire: Ledger["acquire"] = (name) => (asked.push(name), { status: "acquired" });
  await invoiceKit({ sql, ledger: { ...ledger, acquire }, onError() {} })
    .call("invoice_pay", { id: "i2" }, undefined, { idempotencyKey: "held" });
  expect(asked).toEqual(restored.filter(({ holder }) => holder).map(({ name }) => name));
}
