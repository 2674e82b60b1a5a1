import type { Awaitable } from "../../base/awaitable.ts";
import { pick } from "../../base/objects.ts";
import type { HistoryOptions, HistoryStore } from "../../core/storage/history-store.ts";
import type { Ledger } from "../../core/storage/ledger.ts";
import type { Scheduler } from "../../core/storage/scheduler.ts";
import type { InsideTransaction, TransactionCall } from "../../core/storage/transaction.ts";
import { checkSpelling } from "../../schema/check-spelling.ts";
import { mustAwait } from "../must-await.ts";
import { postgresHistory } from "./history.ts";
import { postgresLedger, type PostgresLedgerOptions } from "./ledger.ts";
import { type PgBossInstance, pgBossScheduler, type PgBossSchedulerOptions } from "./pg-boss-scheduler.ts";
import type { PostgresPool } from "./pool.ts";
import {
  type ClientOf,
  type PostgresClientPool,
  postgresTransaction,
  type PostgresTransactionOptions,
} from "./transaction.ts";

/**
 * The type of a `ctx` parameter that has no annotation. TypeScript can't pass the kit's own type through a spread and
 * an `await`, so this one stands in for it. You can spread it. To read its fields, annotate the parameter.
 */
export interface UnannotatedCtx {
  /** Marks a copy of the kit's `ctx`. It exists only in the types. */
  readonly "~ctx": true;
}

/** The `ctx` of a write: what `inside` returns, with the kit's own fields in place of a spread `UnannotatedCtx`. */
export type WriteCtx<KitCtx, Inside> = Inside extends UnannotatedCtx ? Omit<KitCtx, keyof Inside> & Inside
  : Inside;

/** The settings of all of a kit's stores in PostgreSQL. */
export interface PostgresStoresOptions<Ctx, Client, Inside>
  extends PostgresLedgerOptions, PostgresTransactionOptions, HistoryOptions, PgBossSchedulerOptions {
  /**
   * Makes the `ctx` of a write, from the kit's own `ctx` and the client that is in the write's transaction. To read a
   * field of `ctx`, give that parameter a type.
   */
  inside: (ctx: Ctx, client: Client) => Awaitable<Inside>;
  /** A started pg-boss on the same database. Only a kit with timers needs it. */
  boss?: PgBossInstance;
}

/** The options of `createKit` that `postgresStores` returns. */
export interface PostgresStores<Ctx, Inside> {
  /** Holds the locks and the idempotency keys. */
  ledger: Ledger;
  /** Commits a write together with its key, its history and its timers. */
  transaction: <KitCtx extends (Ctx extends UnannotatedCtx ? unknown : Ctx)>(
    run: (inside: InsideTransaction<NoInfer<WriteCtx<KitCtx, Inside>>>) => Promise<unknown>,
    call: TransactionCall<KitCtx>,
  ) => Awaitable<unknown>;
  /** Holds the history entries. */
  history: HistoryStore;
  /** Holds the timers, if there is a `boss`. */
  scheduler?: Scheduler;
}

/**
 * Opens all of a kit's stores in PostgreSQL, for any number of machines. It creates their tables if they are missing.
 *
 * @example
 * ```ts
 * import { createKit } from "@afford/chat-kit";
 * import { postgresStores } from "@afford/chat-kit/sql";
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
 *   ...await postgresStores(pool, { inside: (ctx, db) => ({ ...ctx, db }) }),
 * });
 * ```
 */
export function postgresStores<
  Ctx = UnannotatedCtx,
  Pool extends PostgresPool & PostgresClientPool = PostgresPool & PostgresClientPool,
  Inside = Ctx,
>(
  pool: Pool,
  options: PostgresStoresOptions<Ctx, ClientOf<Pool>, Inside>,
): Promise<PostgresStores<NoInfer<Ctx>, NoInfer<Inside>>> {
  return mustAwait(openStores(pool, options));
}

async function openStores<Ctx, Pool extends PostgresPool & PostgresClientPool, Inside>(
  pool: Pool,
  options: PostgresStoresOptions<Ctx, ClientOf<Pool>, Inside>,
): Promise<PostgresStores<Ctx, Inside>> {
  const action = "use postgresStores";
  checkSpelling(action, options ?? {}, [
    "inside",
    "boss",
    "schema",
    "queue",
    "isolation",
    "leaseMs",
    "keepDays",
  ]);
  if (typeof pool?.connect !== "function" || typeof options?.inside !== "function") {
    throw new TypeError(
      `Cannot ${action}: it takes a pool, and options such as { inside: (ctx, db) => ({ ...ctx, db }) }`,
    );
  }
  const { boss } = options;
  // `createKit` checks that `Inside` fits the kit's `ctx`, whose type is not known here.
  const inside = options.inside as (ctx: unknown, client: ClientOf<Pool>) => unknown;
  const transaction = postgresTransaction(pool, inside, pick(options, ["isolation"]));
  return {
    transaction: transaction as PostgresStores<Ctx, Inside>["transaction"],
    ledger: await postgresLedger(pool, pick(options, ["schema", "leaseMs"])),
    history: await postgresHistory(pool, pick(options, ["schema", "keepDays"])),
    ...boss && { scheduler: await pgBossScheduler(boss, pick(options, ["schema", "queue"])) },
  };
}
