import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { createKit, initKit, memoryLedger } from "@afford/chat-kit";
import { postgresLedger, postgresTransaction } from "@afford/chat-kit/sql";
import { z } from "zod";
import { connect, RECORDS } from "../work/counters.mjs";

function counterResource() {
  async function one(db, sql, id) {
    const { rows: [view] } = await db.query(sql, [id]);
    return { state: "open", view };
  }
  return initKit().defineResource({
    name: "counter",
    states: ["open"],
    view: z.object({ total: z.int() }),
    load: (id, { ctx }) => one(ctx.db, "SELECT total FROM counters WHERE id = $1", id),
    transitions: {
      add: {
        from: "open",
        to: "open",
        title: "Add one",
        execute: (_, { ctx, id }) =>
          one(ctx.db, "UPDATE counters SET total = total + 1 WHERE id = $1 RETURNING total", id),
      },
    },
  });
}

export default async function ({ url, shared, keyed, transactional }) {
  const { pool, ids, roundTrips } = await connect(url);
  const kit = createKit({
    resources: [counterResource()],
    ctx: { db: pool },
    principal: () => "writer",
    ledger: shared ? await postgresLedger(pool) : memoryLedger(),
    transaction: transactional ? postgresTransaction(pool, (_, db) => ({ db })) : undefined,
  });
  return {
    roundTrips,
    async call(n) {
      const options = keyed ? { idempotencyKey: randomUUID() } : undefined;
      const { data } = await kit.call("counter_add", { id: ids[n % RECORDS] }, undefined, options);
      assert.equal(data.total, Math.floor(n / RECORDS) + 1);
    },
  };
}
