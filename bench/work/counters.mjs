import { randomUUID } from "node:crypto";
import pg from "pg";

export const RECORDS = 1000;

export const COUNTERS_TABLE = "CREATE TABLE counters (id text PRIMARY KEY, total integer NOT NULL)";

/** One round trip each, whether it comes through the pool or through a client that was checked out. */
let queries = 0;

class CountingClient extends pg.Client {
  query(...args) {
    queries++;
    return super.query(...args);
  }
}

/** Makes a pool, and records that only it writes to, so that a figure is a write's cost and not a queue's. */
export async function connect(url) {
  const pool = new pg.Pool({ connectionString: url, Client: CountingClient, idleTimeoutMillis: 0 });
  const ids = Array.from({ length: RECORDS }, () => randomUUID());
  await pool.query("INSERT INTO counters SELECT unnest($1::text[]), 0", [ids]);
  return { pool, ids, roundTrips: () => queries };
}
