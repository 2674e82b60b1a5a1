import type { Awaitable } from "../../base/awaitable.ts";
import { fieldsOf } from "../../base/objects.ts";
import { sleep } from "../../base/timers.ts";
import {
  isSerializationFailure,
  JOIN_NOW,
  type JoinableCall,
  LEAVE_NOW,
  rolledBack,
  swallowedError,
  type Transaction,
} from "../../core/storage/transaction.ts";
import { checkSpelling } from "../../schema/check-spelling.ts";
import { checkStillInTransaction, type PostgresConnection } from "./connection.ts";
import { Semaphore } from "../semaphore.ts";

/** What a transaction needs of a client that a `pg` Pool has lent. */
export interface PostgresClient extends PostgresConnection {
  /** Gives the client back, or with `true` closes it. */
  release(destroy?: boolean): void;
}

/** What a transaction needs of a `pg` Pool. */
export interface PostgresClientPool {
  /** Lends a client. */
  connect(): Promise<PostgresClient>;
  /** The pool's settings. */
  options?: { max?: number };
}

/** The client that a pool lends. The first form is for `pg`, whose `connect` also takes a callback. */
export type ClientOf<Pool> = Pool extends { connect(): Promise<infer Client>; connect(callback: never): void }
  ? Client
  : PostgresClient;

/** The settings of a PostgreSQL transaction. */
export interface PostgresTransactionOptions {
  /** The default is the database's own. */
  isolation?: "read committed" | "repeatable read" | "serializable";
}

const LEVELS: unknown[] = ["read committed", "repeatable read", "serializable"];
const MAX_TRIES = 20;

/** How long a write waits for its turn at a pool whose transactions make no progress. */
const STALL_MS = 60_000;

const semaphores = new WeakMap<PostgresClientPool, Semaphore>();

/**
 * Makes the `transaction` option for a kit whose data is in PostgreSQL. `inside` makes the `ctx` for `execute` from
 * the client that is in the transaction. A write is retried after a serialization failure or a deadlock.
 *
 * @example
 * ```ts
 * import { createKit } from "@afford/chat-kit";
 * import { postgresLedger, postgresTransaction } from "@afford/chat-kit/sql";
 * // @ts-types="@types/pg"
 * import pg from "pg";
 *
 * const pool = new pg.Pool();
 * const ctx: { db: pg.Pool | pg.PoolClient } = { db: pool };
 *
 * const kit = createKit({
 *   ctx,
 *   principal: (auth) => auth?.token,
 *   ledger: await postgresLedger(pool),
 *   transaction: postgresTransaction(pool, (ctx, client) => ({ ...ctx, db: client })),
 * });
 * ```
 */
export function postgresTransaction<Ctx, Pool extends PostgresClientPool = PostgresClientPool>(
  pool: Pool,
  inside: (ctx: Ctx, client: ClientOf<Pool>) => Awaitable<NoInfer<Ctx>>,
  options: PostgresTransactionOptions = {},
): Transaction<Ctx> {
  const { isolation } = options;
  const action = "use postgresTransaction";
  if (typeof pool?.connect !== "function" || typeof inside !== "function") {
    throw new TypeError(
      `Cannot ${action}: it takes a pool, and a function such as (ctx, client) => ({ ...ctx, db: client })`,
    );
  }
  checkSpelling(action, options, ["isolation"]);
  if (isolation !== undefined && !LEVELS.includes(isolation)) {
    throw new TypeError(`Cannot ${action}: \`isolation\` must be one of ${LEVELS.join(", ")}`);
  }
  const begin = isolation ? `BEGIN ISOLATION LEVEL ${isolation}` : "BEGIN";
  // One connection is left for the ledger's renewals and for reads, however slow the transactions are.
  const semaphore = semaphores.get(pool) ??
    new Semaphore(Math.max((pool.options?.max ?? Infinity) - 1, 1), STALL_MS);
  semaphores.set(pool, semaphore);

  const attempt: Transaction<Ctx> = async (run, call) => {
    const client = await pool.connect();
    // A lent client has no error listener, so `pg` would end the process if the client's session were killed.
    const ignore = (): void => {};
    client.on?.("error", ignore);
    let isBroken = false;
    try {
      await open(client, begin, call as JoinableCall);
      const ctx = await inside(call.ctx, client as ClientOf<Pool>);
      await run({ ctx, connection: client }).catch((cause) => {
        checkStillInTransaction(client, { cause });
        throw cause;
      });
      checkStillInTransaction(client);
      await commit(client);
    } catch (error) {
      await client.query("ROLLBACK").catch(() => isBroken = true);
      (call as JoinableCall)[LEAVE_NOW]?.();
      throw error;
    } finally {
      client.release(isBroken);
      client.off?.("error", ignore);
    }
  };

  return async (run, call) => {
    for (let tries = 1;; tries++) {
      try {
        return await semaphore.run(1, () => attempt(run, call));
      } catch (error) {
        if (!isSerializationFailure(error) || tries === MAX_TRIES) throw error;
      }
      await sleep(Math.min(2 ** tries, 200) * Math.random());
    }
  };
}

/** Begins the transaction. BEGIN goes out with the ledger's first statement, which saves a round trip. */
async function open(client: PostgresClient, begin: string, call: JoinableCall): Promise<void> {
  let hasBegun = false;
  const connection: PostgresConnection = {
    getTransactionStatus: () => client.getTransactionStatus?.() ?? null,
    on: (event, listener) => client.on?.(event, listener),
    off: (event, listener) => client.off?.(event, listener),
    async query(text, values) {
      if (hasBegun) return await client.query(text, values);
      hasBegun = true;
      // Two statements can only be sent together if they have no parameters. Then `pg` gives a result for each.
      if (!values) return [await client.query(`${begin}; ${text}`)].flat().at(-1)!;
      await client.query(begin);
      return await client.query(text, values);
    },
  };
  await call[JOIN_NOW]?.(connection);
  if (!hasBegun) await client.query(begin);
  hasBegun = true;
}

async function commit(client: PostgresClient): Promise<void> {
  const { command } = await client.query("COMMIT").catch((cause) => {
    // PostgreSQL refused the commit, for example in a deferred trigger. Any other failure leaves the outcome unknown.
    const isRefused = fieldsOf(cause).severity === "ERROR" && !isSerializationFailure(cause);
    throw isRefused ? rolledBack(String(fieldsOf(cause).message), cause) : cause;
  });
  if (command === "ROLLBACK") throw swallowedError();
}
