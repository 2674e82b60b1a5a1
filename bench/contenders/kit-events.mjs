// The timer rows' update, made by a subscriber that hears of each new order.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createKit, initKit, startWorker } from "@afford/chat-kit";
import { postgresStores } from "@afford/chat-kit/sql";
import { z } from "zod";
import { loadOf } from "../harness/load.mjs";
import { CONCURRENCY, drainOf, EXPIRE, LOAD, PLACE, QUEUE } from "../work/expiries.mjs";
import { crash, openPool, startBoss } from "../work/stores.mjs";

const recordOf = ({ rows: [{ id, state, due }] }) => ({ id, state, view: { due } });

const order = initKit().defineResource({
  name: "order",
  states: ["pending", "expired"],
  view: z.object({ due: z.number() }),
  load: (id, { ctx }) => ctx.db.query(LOAD, [id]).then(recordOf),
  create: {
    title: "Place",
    input: z.object({ id: z.string(), due: z.number() }),
    execute: ({ id, due }, { ctx }) => ctx.db.query(PLACE, [id, due]).then(recordOf),
  },
  transitions: { touch: { from: "pending", title: "Touch", execute: (_, { current }) => current } },
});

async function openShop(url, subscribers) {
  const pool = openPool(url);
  const kit = createKit({
    resources: [order],
    ctx: { db: pool },
    principal: () => "buyer",
    onError: crash,
    subscribers,
    ...await postgresStores(pool, { inside: (_, db) => ({ db }), boss: await startBoss(url), queue: QUEUE }),
  });
  return { kit, pool, place: (id, due) => kit.call("order_create", { id, due }) };
}

/** Each write is to a new record, which costs most: its event begins a queue, and needs a job. */
export async function writes({ url, isSubscribed }) {
  const { place } = await openShop(url, isSubscribed ? { feed: { handle() {} } } : undefined);
  const placeAll = loadOf(() => place(randomUUID(), 0));
  async function rate(ms) {
    const began = performance.now();
    return await placeAll({ ms }) / (performance.now() - began) * 1000;
  }
  return { answers: { rate } };
}

/** Copies the one stored job in SQL, since 100,000 calls would take minutes. Each copy leads to the same event. */
async function copyJob(pool, count) {
  await pool.query(`
    INSERT INTO pgboss.job SELECT copy.* FROM pgboss.job AS one, generate_series(2, ${count}) AS n,
      jsonb_populate_record(one, jsonb_build_object(
        'id', gen_random_uuid(),
        'priority', one.priority + 60 + n / 100,
        'data', jsonb_set(one.data, '{data}', to_jsonb(((one.data ->> 'data')::jsonb || jsonb_build_object('copyOf', one.id))::text))
      )) AS copy`);
  await pool.query("ANALYZE");
}

/**
 * `backlog` is how many older events wait for another subscriber, whose receiver hangs. `stuck` is how many wait in
 * one record's queue for the same subscriber, behind one that hangs.
 */
export async function deliveries({ url, backlog = 0, stuck = 0 }) {
  let onExpired;
  const hang = (_, { signal }) => once(signal, "abort").then(() => Promise.reject(signal.reason));
  const handle = (event, context) =>
    event.record_id === "stuck"
      ? hang(event, context)
      : context.ctx.db.query(EXPIRE, [event.record_id]).then(onExpired);
  const { kit, pool, place } = await openShop(url, {
    feed: { on: stuck ? undefined : ["order_create"], handle },
    ...backlog && { other: { on: ["order_touch"], handle: hang } },
  });
  if (backlog || stuck) await pool.query(PLACE, ["stuck", 0]);
  for (let n = 0; n < (backlog ? 1 : stuck); n++) await kit.call("order_touch", { id: "stuck" });
  if (backlog) await copyJob(pool, backlog);

  async function work(tick) {
    onExpired = tick;
    // One subscriber gets half of a worker's places.
    return (await startWorker(kit, { concurrency: 2 * CONCURRENCY, shutdownTimeoutMs: 500 })).stop;
  }
  return { answers: { drain: drainOf({ pool, place, work, waiting: backlog || Math.sign(stuck) }) } };
}
