import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { createKit, initKit } from "@afford/chat-kit";
import { postgresLedger } from "@afford/chat-kit/sql";
import pg from "pg";
import { z } from "zod";

const RECORDS = 1000;

/** One round trip each, whether it comes through the pool or through a client that was checked out. */
let queries = 0;

class CountingClient extends pg.Client {
  query(...args) {
    queries++;
    return super.query(...args);
  }
}

function counterResource(pool) {
  async function one(sql, id) {
    const { rows: [view] } = await pool.query(sql, [id]);
    return { state: "open", view };
  }
  return initKit().defineResource({
    name: "counter",
    states: ["open"],
    view: z.object({ total: z.int() }),
    load: (id) => one("SELECT total FROM counters WHERE id = $1", id),
    transitions: {
      add: {
        from: "open",
        to: "open",
        title: "Add one",
        execute: (_, { id }) =>
          one("UPDATE counters SET total = total + 1 WHERE id = $1 RETURNING total", id),
      },
    },
  });
}

/** Writes to records of its own, so that the figure is the ledger's cost and not a queue's. */
export default async function ({ url, shared, keyed }) {
  const pool = new pg.Pool({ connectionString: url, Client: CountingClient, idleTimeoutMillis: 0 });
  const ids = Array.from({ length: RECORDS }, () => randomUUID());
  await pool.query("INSERT INTO counters SELECT unnest($1::text[]), 0", [ids]);
  const kit = createKit({
    resources: [counterResource(pool)],
    ctx: {},
    principal: () => "writer",
    ledger: shared ? await postgresLedger(pool) : undefined,
  });
  return {
    roundTrips: () => queries,
    async call(n) {
      const options = keyed ? { idempotencyKey: randomUUID() } : undefined;
      const { data } = await kit.call("counter_add", { id: ids[n % RECORDS] }, undefined, options);
      assert.equal(data.total, Math.floor(n / RECORDS) + 1);
    },
  };
}
