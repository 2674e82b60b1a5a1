import type { Awaitable } from "../../base/awaitable.ts";
import { fieldsOf } from "../../base/objects.ts";
import { sleep } from "../../base/timers.ts";
import {
  EndedEarlyError,
  isSerializationFailure,
  rolledBack,
  sqlStateOf,
  swallowedError,
  type Transaction,
  type TransactionCall,
} from "../../core/storage/transaction.ts";
import { checkSpelling } from "../../schema/check-spelling.ts";
import type { PostgresConnection } from "./connection.ts";
import { ClientTransaction } from "./lent-client.ts";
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
 * Makes the `transaction` option for a kit whose data is in PostgreSQL. `inside` makes the `ctx` of a write from
 * the client that is in the transaction. A write is retried after a serialization failure or a deadlock.
 *
 * @example
 * ```ts
 * import { createKit } from "@afford/chat-kit";
 * import { postgresLedger, postgresTransaction } from "@afford/chat-kit/sql";
 * // @ts-types="@types/pg"
 * import pg from "pg";
 *
 * declare function userOf(token?: string): Promise<string | null>;
 *
 * const pool = new pg.Pool();
 * const ctx: { db: pg.Pool | pg.PoolClient } = { db: pool };
 *
 * const kit = createKit({
 *   ctx,
 *   principal: (auth) => userOf(auth?.token),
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
  // One connection is left for reads, and for writes with no transaction, however slow the transactions are.
  const connections = Math.max((pool.options?.max ?? Infinity) - 1, 1);
  const semaphore = semaphores.get(pool) ?? new Semaphore(connections, STALL_MS);
  semaphores.set(pool, semaphore);

  // One transition's timers get half of those, so that callers can still write while its service hangs.
  const shares = new Map<string, Semaphore>();
  function inTurn(
    { surface, capability }: TransactionCall,
    work: () => Awaitable<unknown>,
  ): Promise<unknown> {
    if (surface !== "timer") return semaphore.run(1, work);
    if (!shares.has(capability)) shares.set(capability, new Semaphore(Math.ceil(connections / 2), STALL_MS));
    return shares.get(capability)!.run(1, () => semaphore.run(1, work));
  }

  const attempt: Transaction<Ctx> = async (run, call) => {
    const client = await pool.connect();
    // A lent client has no error listener, so `pg` would end the process if the client's session were killed.
    const ignore = (): void => {};
    client.on?.("error", ignore);
    const transaction = new ClientTransaction(client, begin);
    let isBroken = false;
    let isCommitting = false;
    try {
      const ctx = await inside(call.ctx, transaction.lend(false) as ClientOf<Pool>);
      await run({ ctx, connection: transaction.lend(true) }).catch((cause) => {
        const isUnreported = transaction.hasEndedEarly && !(cause instanceof EndedEarlyError);
        throw isUnreported ? new EndedEarlyError({ cause }) : cause;
      });
      if (transaction.hasEndedEarly) throw new EndedEarlyError();
      isCommitting = true;
      if ((await transaction.end("COMMIT"))?.command === "ROLLBACK") throw swallowedError();
    } catch (error) {
      await transaction.end("ROLLBACK")?.catch(() => isBroken = true);
      throw isCommitting && !isBroken && isRefusal(error)
        ? rolledBack(String(fieldsOf(error).message), error)
        : error;
    } finally {
      client.release(isBroken);
      client.off?.("error", ignore);
    }
  };

  return async (run, call) => {
    for (let tries = 1;; tries++) {
      try {
        return await inTurn(call, () => attempt(run, call));
      } catch (error) {
        if (!isSerializationFailure(error) || tries === MAX_TRIES) throw error;
      }
      await sleep(Math.min(2 ** tries, 200) * Math.random());
    }
  };
}

/**
 * Whether the error of a COMMIT, after which the session went on, is the server's refusal, such as a deferred trigger's.
 * Only a graver error could come after the commit itself, and that ends the session. The error's `severity` would say
 * which it was, but it is translated.
 */
function isRefusal(error: unknown): boolean {
  // Class 08 is a proxy's word that it lost the server, and class 40 speaks for itself.
  return "severity" in fieldsOf(error) && !/^(08|40)/.test(sqlStateOf(error) ?? "");
}
