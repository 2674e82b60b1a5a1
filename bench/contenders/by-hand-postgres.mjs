// The kit's transactional keyed write, as it would be written by hand.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { connect, RECORDS } from "../work/counters.mjs";

async function add(client, id, key) {
  // A twin waits here until the first call has committed.
  const claim = await client.query("INSERT INTO keys (key) VALUES ($1) ON CONFLICT DO NOTHING", [key]);
  if (!claim.rowCount) {
    return (await client.query("SELECT answer FROM keys WHERE key = $1", [key])).rows[0].answer;
  }
  const found = await client.query("SELECT total FROM counters WHERE id = $1 FOR UPDATE", [id]);
  if (!found.rowCount) throw new Error(`There is no counter ${id}`);
  const { rows: [answer] } = await client.query(
    "UPDATE counters SET total = total + 1 WHERE id = $1 RETURNING total",
    [id],
  );
  await client.query("UPDATE keys SET answer = $2 WHERE key = $1", [key, answer]);
  return answer;
}

export default async function ({ url }) {
  const { pool, ids, roundTrips } = await connect(url);
  return {
    roundTrips,
    async call(n) {
      const client = await pool.connect();
      try {
        await client.query("BEGIN");
        const { total } = await add(client, ids[n % RECORDS], randomUUID());
        await client.query("COMMIT");
        assert.equal(total, Math.floor(n / RECORDS) + 1);
      } catch (error) {
        await client.query("ROLLBACK");
        throw error;
      } finally {
        client.release();
      }
    },
  };
}
