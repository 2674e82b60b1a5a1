// A small product whose records, and a log of all that it did, are in a database that processes share.
import { createKit, initKit, type Ledger } from "@afford/chat-kit";
import { z } from "zod";

/** Runs a statement that both PostgreSQL and SQLite understand, with `?` for its values. */
export type Sql = (text: string, ...values: string[]) => Promise<Record<string, unknown>[]>;

export interface Options {
  sql: Sql;
  ledger: Ledger;
  /** Goes into the receipt, which tells whose answer was stored. */
  name?: string;
  /** Runs in the middle of a payment or a refund. */
  bank?(call: { effectKey: string; signal: AbortSignal }): Promise<void>;
  onError?(error: unknown): void;
}

const { defineResource } = initKit<Options, string>();

const invoice = defineResource({
  name: "invoice",
  states: ["open", "paid"],
  view: z.object({ receipt: z.string() }),
  async load(id, { ctx }) {
    const [payment] = await ctx.sql("SELECT receipt FROM payments WHERE id = ?", id);
    return { state: payment ? "paid" : "open", view: { receipt: String(payment?.receipt ?? "") } };
  },
  transitions: {
    pay: {
      from: "open",
      to: "paid",
      title: "Pay",
      input: z.object({ memo: z.string().optional() }),
      // Nothing here would stop a second payment: that is left to the kit.
      async execute({ memo }, { ctx, id, effectKey, signal }) {
        await ctx.sql("INSERT INTO events VALUES ('execute')");
        await ctx.bank?.({ effectKey, signal });
        const receipt = [ctx.name, memo].filter(Boolean).join(": ");
        await ctx.sql("INSERT INTO payments VALUES (?, ?)", id, receipt);
        return { state: "paid", view: { receipt } };
      },
    },
  },
});

/** An order can be refunded again and again, so its state can't stop a repeat. Each refund is a version. */
const order = defineResource({
  name: "order",
  states: ["placed"],
  view: z.object({ receipts: z.array(z.string()) }),
  load: (id, { ctx }) => loadOrder(ctx.sql, id),
  transitions: {
    refund: {
      from: "placed",
      title: "Refund",
      input: z.object({ memo: z.string().optional() }),
      async execute({ memo }, { ctx, id, effectKey, signal }) {
        await ctx.sql("INSERT INTO events VALUES ('execute')");
        await ctx.bank?.({ effectKey, signal });
        await ctx.sql("INSERT INTO payments VALUES (?, ?)", id, [ctx.name, memo].filter(Boolean).join(": "));
        return await loadOrder(ctx.sql, id);
      },
    },
  },
});

async function loadOrder(sql: Sql, id: string) {
  const refunds = await sql("SELECT receipt FROM payments WHERE id = ? ORDER BY receipt", id);
  const receipts = refunds.map(({ receipt }) => String(receipt));
  return { state: "placed" as const, view: { receipts }, version: receipts.length };
}

export function invoiceKit(options: Options) {
  const { sql, ledger, onError } = options;
  return createKit({
    resources: [invoice, order],
    ctx: options,
    principal: () => "clerk",
    entitlement: {
      assert: () => ({ ok: true }),
      async settle({ capability }) {
        if (capability === "invoice_pay") await sql("INSERT INTO events VALUES ('settle')");
      },
    },
    ledger,
    lockTimeoutMs: 30_000,
    onError,
  });
}

export async function createTables(sql: Sql) {
  await sql("CREATE TABLE payments (id text, receipt text)");
  await sql("CREATE TABLE events (kind text)");
}

/** How often payments were executed and settled, by all processes together. */
export async function tally(sql: Sql) {
  const events = await sql("SELECT kind FROM events");
  const count = (wanted: string) => events.filter(({ kind }) => kind === wanted).length;
  return { executed: count("execute"), settled: count("settle") };
}
