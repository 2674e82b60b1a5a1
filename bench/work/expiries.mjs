// Orders that expire. Every contender of the timer and event rows makes this update and passes these checks.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { loadOf } from "../harness/load.mjs";

export const CONCURRENCY = 10;
export const QUEUE = "expiries";

export const ORDERS_TABLE =
  "CREATE TABLE orders (id text PRIMARY KEY, state text NOT NULL, due float8 NOT NULL, moves integer NOT NULL)";
export const PLACE = "INSERT INTO orders VALUES ($1, 'pending', $2, 0) RETURNING *";
export const LOAD = "SELECT * FROM orders WHERE id = $1";
export const EXPIRE = "UPDATE orders SET state = 'expired', moves = moves + 1 WHERE id = $1 RETURNING *";

/** `done` resolves once `tick` has been called so many times. It rejects if a minute passes first. */
export function countdown(count) {
  const { promise, resolve, reject } = Promise.withResolvers();
  const deadline = setTimeout(
    () => reject(new Error(`${count} orders have not expired`)),
    60_000,
  );
  return {
    done: promise.finally(() => clearTimeout(deadline)),
    tick: () => --count || resolve(),
  };
}

/**
 * Makes `drain(count)`, which places so many orders that are due, and resolves to how many of them a worker
 * expires in a second. `work(onExpired)` starts that worker, and resolves to the function that stops it.
 * `waiting` is how many jobs the queue holds that are not to be run.
 */
export function drainOf({ pool, place, work, waiting = 0 }) {
  const placeAll = loadOf(() => place(randomUUID(), Date.now()));
  let placed = 0;
  return async (count) => {
    placed += await placeAll({ calls: count });
    const { done, tick } = countdown(count);
    const began = performance.now();
    const stop = await work(tick);
    await done;
    const seconds = (performance.now() - began) / 1000;
    await stop();

    const { rows: [found] } = await pool.query(`
      SELECT (SELECT count(*)::int FROM orders WHERE state = 'expired' AND moves = 1) AS expired,
        (SELECT count(*)::int FROM pgboss.job WHERE name = '${QUEUE}' AND state <> 'completed') AS jobs`);
    assert.deepEqual(found, { expired: placed, jobs: waiting });
    return count / seconds;
  };
}
