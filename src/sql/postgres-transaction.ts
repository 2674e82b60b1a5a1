import type { Awaitable } from "../base/awaitable.ts";
import { fieldsOf } from "../base/objects.ts";
import { sleep } from "../base/timers.ts";
import {
  isSerializationFailure,
  JOIN_NOW,
  type JoinableCall,
  LEAVE_NOW,
  rolledBack,
  swallowedError,
  type Transaction,
} from "../core/contract/transaction.ts";
import { Gate } from "./gate.ts";
import { checkSpelling } from "./options.ts";
import type { PostgresConnection } from "./postgres-joined.ts";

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

const gates = new WeakMap<PostgresClientPool, Gate>();

/**
 * The `transaction` of a kit whose data is in PostgreSQL. `inside` makes the `ctx` for `execute` from the client
 * that is in the transaction. A serialization failure or a deadlock is tried again.
 */
export function postgresTransaction<Ctx, Pool extends PostgresClientPool = PostgresClientPool>(
  pool: Pool,
  inside: (ctx: Ctx, client: ClientOf<Pool>) => Awaitable<NoInfer<Ctx>>,
  options: PostgresTransactionOptions = {},
): Transaction<Ctx> {
  const { isolation } = options;
  const subject = "use postgresTransaction";
  if (typeof pool?.connect !== "function" || typeof inside !== "function") {
    throw new TypeError(
      `Cannot ${subject}: it takes a pool, and a function such as (ctx, client) => ({ ...ctx, db: client })`,
    );
  }
  checkSpelling(options, ["isolation"], subject);
  if (isolation !== undefined && !LEVELS.includes(isolation)) {
    throw new TypeError(`Cannot ${subject}: \`isolation\` is one of ${LEVELS.join(", ")}`);
  }
  const begin = isolation ? `BEGIN ISOLATION LEVEL ${isolation}` : "BEGIN";
  // One connection is left for the ledger's renewals and for reads, however slow the transactions are.
  const gate = gates.get(pool) ?? new Gate(Math.max((pool.options?.max ?? Infinity) - 1, 1), STALL_MS);
  gates.set(pool, gate);

  const attempt: Transaction<Ctx> = async (run, call) => {
    const client = await pool.connect();
    // A client that is lent has no listener, and `pg` would end the process when its session is killed.
    const ignore = (): void => {};
    client.on?.("error", ignore);
    let isBroken = false;
    try {
      await open(client, begin, call as JoinableCall);
      await run({ ctx: await inside(call.ctx, client as ClientOf<Pool>), connection: client });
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
        return await gate.run(1, () => attempt(run, call));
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
    // The server has said no, as a deferred trigger may. Any other failure leaves the outcome unknown.
    const isRefused = fieldsOf(cause).severity === "ERROR" && !isSerializationFailure(cause);
    throw isRefused ? rolledBack(String(fieldsOf(cause).message), cause) : cause;
  });
  if (command === "ROLLBACK") throw swallowedError();
}
