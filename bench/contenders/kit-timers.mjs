import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { createKit, initKit, startWorker } from "@afford/chat-kit";
import * as sql from "@afford/chat-kit/sql";
import { runTimers } from "@afford/chat-kit/testing";
import { z } from "zod";
import {
  CONCURRENCY,
  countdown,
  drainOf,
  EXPIRE,
  LOAD,
  ORDERS_TABLE,
  PLACE,
  QUEUE,
} from "../work/expiries.mjs";
import { crash, openPool, openSqlite, startBoss } from "../work/stores.mjs";

/** How far apart the orders of `lateness` are placed, and how long after that each is due. */
const [GAP_MS, DUE_IN_MS] = [20, 300];

const DAY_MS = 24 * 60 * 60 * 1000;

function orderResource(onExpired) {
  const recordOf = ({ id, state, due, moves }) => ({
    id,
    state,
    view: { due, moves },
  });
  return initKit().defineResource({
    name: "order",
    states: ["pending", "expired"],
    view: z.object({ due: z.number(), moves: z.int() }),
    load: async (id, { ctx }) => recordOf(await ctx.load(id)),
    create: {
      title: "Place",
      input: z.object({ id: z.string(), due: z.number() }),
      execute: async ({ id, due }, { ctx }) => recordOf(await ctx.place(id, due)),
    },
    transitions: {
      expire: {
        from: "pending",
        to: "expired",
        title: "Expire",
        due: ({ view }) => view.due,
        async execute(_, { ctx, id }) {
          const began = Date.now();
          const order = await ctx.expire(id);
          onExpired(began - order.due);
          return recordOf(order);
        },
      },
    },
  });
}

/** `work(onExpired)` starts a worker, which tells how late each move began, in milliseconds. */
function openShop(options) {
  let listener;
  const kit = createKit({
    resources: [orderResource((lateMs) => listener(lateMs))],
    principal: () => "buyer",
    system: () => "system",
    onError: crash,
    ...options,
  });
  return {
    place: (id, due) => kit.call("order_create", { id, due }),
    runAhead(aheadMs, onExpired) {
      listener = onExpired;
      return runTimers(kit, { aheadMs });
    },
    find: (id) => kit.call("order_get", { id }),
    async work(onExpired) {
      listener = onExpired;
      // One transition gets half of a worker's places.
      return (await startWorker(kit, { concurrency: 2 * CONCURRENCY })).stop;
    },
  };
}

/** Places orders at a pace that leaves the worker mostly idle, and resolves to how late each one expired. */
async function lateness({ place, find, work }, count) {
  const ids = Array.from({ length: count }, () => randomUUID());
  const delays = [];
  const { done, tick } = countdown(count);
  const stop = await work((lateMs) => (delays.push(lateMs), tick()));
  await Promise.all(
    ids.map((id, n) => sleep(n * GAP_MS).then(() => place(id, Date.now() + DUE_IN_MS))),
  );
  await done;
  await stop();
  for (const id of ids) {
    const { state, data } = await find(id);
    assert.deepEqual([state, data.moves], ["expired", 1]);
  }
  assert.ok(Math.min(...delays) >= 0, "A timer fired early");
  return delays;
}

function ordersIn(firstRow) {
  return {
    place: (id, due) => firstRow(PLACE, id, due),
    load: (id) => firstRow(LOAD, id),
    expire: (id) => firstRow(EXPIRE, id),
  };
}

function shopInMemory() {
  const orders = new Map();
  const ctx = {
    place: (id, due) => orders.set(id, { id, state: "pending", due, moves: 0 }).get(id),
    load: (id) => orders.get(id),
    expire: (id) =>
      Object.assign(orders.get(id), {
        state: "expired",
        moves: orders.get(id).moves + 1,
      }),
  };
  return openShop({ ctx });
}

/** Resolves to the milliseconds that it takes to set so many timers, in no order of time, and to run them all. */
async function cost(count) {
  const { place, runAhead } = shopInMemory();
  const [began, tomorrow] = [performance.now(), Date.now() + DAY_MS];
  for (let n = 0; n < count; n++) await place(`o${n}`, tomorrow + n * 7919 % count * 1000);
  assert.equal(await runAhead(2 * DAY_MS, () => {}), count);
  return performance.now() - began;
}

export function memory() {
  const shop = shopInMemory();
  return { answers: { lateness: (count) => lateness(shop, count), cost } };
}

export async function sqlite({ file }) {
  const db = openSqlite(file);
  db.exec(ORDERS_TABLE);
  const shop = openShop({
    ctx: ordersIn((text, ...values) => db.prepare(text.replaceAll(/\$\d/g, "?")).get(...values)),
    ledger: await sql.sqliteLedger(db),
    transaction: sql.sqliteTransaction(db),
    scheduler: await sql.sqliteScheduler(db),
  });
  return { answers: { lateness: (count) => lateness(shop, count) } };
}

/** Sets one timer for next year, and copies its row and its job in SQL, since 100,000 calls would take minutes. */
async function addWaiting(pool, { place }, count) {
  await place("waiting", Date.now() + 365 * DAY_MS);
  const copy = (table, changes) =>
    pool.query(`
      INSERT INTO ${table} SELECT copy.* FROM ${table} AS one, generate_series(2, ${count}) AS n,
        jsonb_populate_record(one, jsonb_build_object(${changes})) AS copy`);
  await copy("chat_kit_timer_notes", "'name', encode(sha256(n::text::bytea), 'hex')");
  await copy("pgboss.job", "'id', gen_random_uuid(), 'priority', one.priority - n");
  await pool.query("ANALYZE");
}

export async function postgres({ url, waiting = 0 }) {
  const pool = openPool(url);
  const ordersOn = (db) => ordersIn(async (text, ...values) => (await db.query(text, values)).rows[0]);
  const shop = openShop({
    ctx: ordersOn(pool),
    ledger: await sql.postgresLedger(pool),
    transaction: sql.postgresTransaction(pool, (_, db) => ordersOn(db)),
    scheduler: await sql.pgBossScheduler(await startBoss(url), {
      queue: QUEUE,
    }),
  });
  if (waiting) await addWaiting(pool, shop, waiting);
  return {
    answers: {
      lateness: (count) => lateness(shop, count),
      drain: drainOf({ pool, waiting, ...shop }),
    },
  };
}
