// Checked by the compiler, never run: the SQL stores spread into `createKit`, with no annotations.
import type { DatabaseSync } from "node:sqlite";
import { createKit, initKit } from "@afford/chat-kit";
import { type PgBossInstance, postgresStores, sqliteStores } from "@afford/chat-kit/sql";
// @ts-types="@types/pg"
import type { Pool, PoolClient } from "pg";
import { z } from "zod";

declare const pool: Pool;
declare const db: DatabaseSync;
declare const boss: PgBossInstance;

/** Compiles only if the two types are the same, so `any` and `unknown` don't pass. */
declare function same<A, B>(
  ...proof: (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? [] : [never]
): void;

const principal = () => ({ id: "ada" });

function billIn<Ctx>() {
  return initKit<Ctx, { id: string }>().defineResource({
    name: "bill",
    states: ["open"],
    view: z.object({ cents: z.int() }),
    load: () => null,
  });
}

{
  const ctx = { db, currency: "USD" };
  const resources = [billIn<typeof ctx>()];

  const kit = createKit({ resources, ctx, principal, ...await sqliteStores(db) });
  const { data } = await kit.call("bill_get", { id: "b1" });
  same<typeof data.cents, number>();
  // @ts-expect-error: the kit knows its capabilities
  await kit.call("bill_pay", { id: "b1" });

  const stores = await sqliteStores(db, { leaseMs: 5000, keepDays: 30 });
  createKit({ resources, ctx, principal, ...stores });

  // @ts-expect-error: the resource needs a currency
  createKit({ resources, ctx: { db }, principal, ...await sqliteStores(db) });
  // @ts-expect-error: only PostgreSQL has schemas
  await sqliteStores(db, { schema: "shop" });
  // @ts-expect-error: a pool is no database
  await sqliteStores(pool);
}

{
  const ctx: { db: Pool | PoolClient; currency: string } = { db: pool, currency: "USD" };
  type Ctx = typeof ctx;
  const resources = [billIn<Ctx>()];

  const kit = createKit({
    resources,
    ctx,
    principal,
    ...await postgresStores(pool, { inside: (ctx, db) => ({ ...ctx, db }), boss }),
  });
  const { data } = await kit.call("bill_get", { id: "b1" });
  same<typeof data.cents, number>();
  // @ts-expect-error: the kit knows its capabilities
  await kit.call("bill_pay", { id: "b1" });

  createKit({
    resources,
    ctx,
    principal: (auth) => auth?.token ? { id: auth.token } : null,
    ...await postgresStores(pool, {
      async inside(ctx, db) {
        same<typeof db, PoolClient>();
        await db.query("SET LOCAL ROLE shop");
        return { ...ctx, db };
      },
      schema: "shop",
      queue: "timers",
      isolation: "serializable",
      leaseMs: 5000,
      keepDays: 30,
    }),
  });

  const whole = await postgresStores(pool, { inside: (_, db) => ({ db, currency: "EUR" }) });
  createKit({ resources, ctx, principal, ...whole });

  const annotated = await postgresStores(pool, { inside: ({ currency }: Ctx, db) => ({ db, currency }) });
  createKit({ resources, ctx, principal, ...annotated });

  // @ts-expect-error: `inside` leaves out the currency
  createKit({ resources, ctx, principal, ...await postgresStores(pool, { inside: (_, db) => ({ db }) }) });
  // @ts-expect-error: `inside` returns the client, and no ctx
  createKit({ resources, ctx, principal, ...await postgresStores(pool, { inside: (_, db) => db }) });
  const wrongField = await postgresStores(pool, { inside: (ctx, db) => ({ ...ctx, currency: db }) });
  // @ts-expect-error: the currency is a string
  createKit({ resources, ctx, principal, ...wrongField });
  const needsMore = await postgresStores(pool, {
    inside: (ctx: Ctx & { shop: string }, db) => ({ ...ctx, db }),
  });
  // @ts-expect-error: the kit's ctx has no shop
  createKit({ resources, ctx, principal, ...needsMore });
  // @ts-expect-error: only an annotated ctx has fields to read
  await postgresStores(pool, { inside: (ctx, db) => ({ db, currency: ctx.currency }) });
  // @ts-expect-error: `inside` is required
  await postgresStores(pool, { boss });
}
