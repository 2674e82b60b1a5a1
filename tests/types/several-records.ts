// Checked by the compiler, never run.
import { actingAs, createKit, defineResource as defineExplicitly, initKit } from "@afford/chat-kit";
import { postgresTransaction, sqliteTransaction } from "@afford/chat-kit/sql";
import type { DatabaseSync } from "node:sqlite";
// @ts-types="@types/pg"
import type { Pool, PoolClient } from "pg";
import { z } from "zod";

interface Ctx {
  db: Pool | PoolClient;
}
const { defineResource, defineCapability } = initKit<Ctx, { id: string }>();
const is = <T>(value: T) => value;
const Amount = z.object({ cents: z.int() });

const order = defineResource({
  name: "sales_order",
  states: ["paid", "shipped"],
  view: z.object({ total: z.int() }),
  load: () => null,
  list: {
    title: "Orders",
    guard: (_, { principal }) => !!principal.id,
    execute: () => ({ items: [], total: 0 }),
  },
  transitions: {
    credit: {
      from: "paid",
      title: "Credit",
      internal: true,
      input: Amount,
      when: ({ view }) => view.total > 0 || { reason: "Empty" },
      guard: ({ cents }, { current }) => cents <= current.view.total || { reason: "Too much" },
      confirm: ({ cents }) => cents > 500 && "Sure?",
      execute: (_, { current }) => current,
    },
    ship: {
      from: "paid",
      to: "shipped",
      title: "Ship",
      input: z.object({ carrier: z.string() }),
      bulk: {
        confirm: ({ ids, carrier }, records) => `${ids.length} ${carrier.trim()} ${records[0].view.total}`,
      },
      execute: (_, { current }) => ({ ...current, state: "shipped" }),
    },
    tag: { from: "paid", title: "Tag", bulk: true, execute: (_, { current }) => current },
  },
  queries: {
    tax: {
      title: "Tax",
      view: z.object({ tax: z.number() }),
      execute: (_, { current }) => ({ view: { tax: current.view.total } }),
    },
    copy: { title: "Copy", execute: (_, { current }) => current },
  },
});

defineResource({
  name: "wrong",
  states: ["on"],
  view: z.object({ total: z.int() }),
  load: () => null,
  queries: {
    // @ts-expect-error: a query returns its own view
    tax: { title: "Tax", view: z.object({ tax: z.number() }), execute: () => ({ view: { total: 1 } }) },
  },
});

const refund = defineCapability({
  name: "refund",
  title: "Refund",
  input: Amount,
  view: z.null(),
  locks: ({ cents }, { principal }) => [{ resource: "sales_order", id: cents.toFixed(), as: principal }],
  async execute({ cents }, { call, callId, surface, idempotencyKey }) {
    is<string[]>([callId, surface, idempotencyKey ?? ""]);
    is<number>((await call(order, "credit", { id: "o", cents }, { as: { id: "bank" } })).data.total);
    is<number>((await call(order, "tax", { id: "o" })).data.tax);
    await call("anything", { at: "all" });
    // @ts-expect-error: no such capability
    await call(order, "debit", { id: "o", cents });
    // @ts-expect-error: a wrong argument
    await call(order, "credit", { id: "o", cents: "5" });
    // @ts-expect-error: not a principal
    await call(order, "get", { id: "o" }, { as: "bank" });
    return { data: null };
  },
});

const stateless = { title: "", view: z.null(), execute: () => ({ data: null }) };
defineCapability({ ...stateless, name: "a", locks: () => [{ resource: order, id: "o" }] });
// @ts-expect-error: a stateless capability has no records
defineCapability({ ...stateless, name: "a", locks: () => [{ resource: refund, id: "o" }] });

declare const pool: Pool;
const kit = createKit({
  resources: [order],
  capabilities: [refund],
  ctx: is<Ctx>({ db: pool }),
  principal: () => ({ id: "me" }),
  transaction: postgresTransaction(pool, (ctx, client) => ({ ...ctx, db: is<PoolClient>(client) })),
});
declare const db: DatabaseSync;
createKit({ ctx: { db }, principal: () => "me", transaction: sqliteTransaction(db) });
createKit({
  ctx: { n: 1 },
  principal: () => "me",
  transaction: (run, { ctx, principal }) => run({ ctx: { n: ctx.n + principal.length } }),
});
// @ts-expect-error: execute's ctx must be the kit's type
createKit({ ctx: { n: 1 }, principal: () => "me", transaction: (run) => run({ ctx: {} }) });

const shipped = await kit.call("sales_order_ship_many", { ids: ["o"], carrier: "Post" });
is<["shipped", string]>([shipped.items[0].state, shipped.refused[0].error.code]);
await kit.call("sales_order_tag_many", { ids: ["o"] });
is<number>((await kit.call("sales_order_copy", { id: "o" })).data.total);
// @ts-expect-error: it is not a bulk transition
await kit.call("sales_order_credit_many", { ids: ["o"], cents: 1 });
// @ts-expect-error: it takes ids
await kit.call("sales_order_tag_many", { id: "o" });

is<number>(
  (await actingAs({ ...kit }, { id: "bank" }).call("sales_order_credit", { id: "o", cents: 1 }, {
    idempotencyKey: "k",
  })).data.total,
);
// @ts-expect-error: a missing argument
await actingAs(kit, { id: "bank" }).call("sales_order_credit", { id: "o" });

defineExplicitly<Ctx, string, { n: number }, "on">({
  name: "explicit",
  states: ["on"],
  view: z.object({ n: z.number() }),
  load: () => null,
  transitions: {
    add: {
      from: "on",
      title: "Add",
      bulk: true,
      guard: ({ n }: { n: number }) => n > 0,
      execute: (_, { current }) => current,
    },
  },
  queries: { sum: { title: "Sum", view: z.number(), execute: () => ({ view: 1 }) } },
});
