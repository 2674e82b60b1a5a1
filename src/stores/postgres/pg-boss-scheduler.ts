import { fieldsOf } from "../../base/objects.ts";
import { isSerializationFailure } from "../../core/storage/transaction.ts";
import type { Scheduler, SchedulerWrites, TakenWakeUp } from "../../core/storage/scheduler.ts";
import { checkSpelling } from "../../schema/check-spelling.ts";
import { SCHEDULER } from "../format.ts";
import { HEARTBEAT_SECONDS, jobsOf, priorityAt, type TimerJob } from "./pg-boss-jobs.ts";
import { isPostgres, queryWithin } from "./connection.ts";
import { createBatcher } from "./batcher.ts";
import { type Query, queryOn } from "./pool.ts";
import { openRows } from "./scheduler-rows.ts";
import { quoteSchema } from "./schema.ts";

/** Where pg-boss runs a statement. */
export interface PgBossDatabase {
  /** Runs SQL. */
  executeSql(text: string, values?: unknown[]): Promise<{ rows: Record<string, unknown>[] }>;
}

/** What the scheduler needs of a started `PgBoss`, from pg-boss 12. */
export interface PgBossInstance {
  /** The database that holds its jobs. */
  getDb(): PgBossDatabase;
  /** Describes a queue, if it exists. */
  getQueue(name: string): Promise<{ policy?: string } | null>;
  /** Creates a queue, unless it exists. */
  createQueue(name: string): Promise<unknown>;
  /** Adds jobs, except those whose ids it has already. */
  insert(name: string, jobs: TimerJob[], options: { db: PgBossDatabase }): Promise<unknown>;
  /** Takes jobs that are due. */
  fetch(
    name: string,
    options: {
      batchSize: number;
      minPriority: number;
      maxPriority: number;
      ignoreGroups: string[];
      db: PgBossDatabase;
    },
  ): Promise<{ id: string; data: unknown; retryCount?: number; groupId?: string | null }[]>;
  /** Sends the heartbeat of taken jobs. */
  touch(name: string, ids: string[], options: { db: PgBossDatabase }): Promise<unknown>;
  /** Deletes jobs. */
  deleteJob(name: string, ids: string[], options: { db: PgBossDatabase }): Promise<unknown>;
}

/** The settings of a scheduler on pg-boss. */
export interface PgBossSchedulerOptions {
  /** The queue that holds this kit's timers, and nothing else. The default is `chat-kit-timers`. */
  queue?: string;
  /** The exact name of the schema for the kit's own tables. Without it, the search path finds them. */
  schema?: string;
}

/** How long a removal waits for an earlier one, so that they can share a commit. */
const REMOVE_WAIT_MS = 100;

const METHODS = ["getDb", "getQueue", "createQueue", "insert", "fetch", "touch", "deleteJob"];

/**
 * Opens a scheduler that is woken by jobs in your started pg-boss, for any number of machines. It creates its
 * queue and its two tables if they are missing.
 *
 * @example
 * ```ts
 * import { createKit } from "@afford/chat-kit";
 * import { type PgBossInstance, pgBossScheduler, postgresLedger, type PostgresPool } from "@afford/chat-kit/sql";
 *
 * declare const pool: PostgresPool; // new pg.Pool()
 * declare const boss: PgBossInstance; // await new PgBoss(connectionString).start()
 * declare function userOf(token?: string): Promise<string | null>;
 *
 * const kit = createKit({
 *   ctx: { pool },
 *   principal: (auth) => userOf(auth?.token),
 *   system: () => "system",
 *   ledger: await postgresLedger(pool, { schema: "shop" }),
 *   scheduler: await pgBossScheduler(boss, { queue: "shop-timers", schema: "shop" }),
 * });
 * ```
 */
export async function pgBossScheduler(
  boss: PgBossInstance,
  options: PgBossSchedulerOptions = {},
): Promise<Scheduler> {
  const missing = METHODS.find((name) => typeof fieldsOf(boss)[name] !== "function");
  if (missing) {
    throw new TypeError(
      `Cannot open the scheduler: pgBossScheduler takes a started \`PgBoss\` of version 12.40 or later, and the argument has no \`${missing}\` method`,
    );
  }
  checkSpelling("open the scheduler", options, ["queue", "schema"]);
  const { queue = "chat-kit-timers" } = options;
  const schema = quoteSchema(options.schema, SCHEDULER);
  await prepareQueue(boss, queue);
  const query = queryOn({ query: (text, values) => boss.getDb().executeSql(text, values) });
  const db = databaseOf(query);
  const { within, ...rows } = await openRows(query, queue, schema);
  const addThrough = (run: Query): Scheduler["add"] => async (wakeUps) => {
    if (wakeUps.length) await boss.insert(queue, jobsOf(wakeUps), { db: databaseOf(run) });
  };
  // A completed job would keep its id, and that wake-up could not be added again.
  const remove = createBatcher(
    REMOVE_WAIT_MS,
    (ids: string[][]) => boss.deleteJob(queue, ids.flat(), { db }),
  );

  return {
    leaseMs: HEARTBEAT_SECONDS * 1000,
    ...rows,
    add: addThrough(query),
    within(connection): SchedulerWrites | undefined {
      if (!isPostgres(connection)) return undefined;
      const through = queryWithin(connection);
      return { ...within(through), add: addThrough(through) };
    },
    async take(limit, now, ignoreGroups, since = 0): Promise<TakenWakeUp[]> {
      if (limit < 1) return [];
      if (now > Date.now() + 1000) {
        throw new RangeError(
          "Cannot take timers ahead of time: pg-boss uses the database's clock; test with sqliteScheduler or memoryScheduler",
        );
      }
      const jobs = await boss.fetch(queue, {
        batchSize: limit,
        minPriority: priorityAt(now),
        maxPriority: priorityAt(since),
        ignoreGroups,
        db,
      }).catch(
        (error) => {
          // Where the default isolation is strict, other workers may get there first every time.
          if (isSerializationFailure(error)) return [];
          throw error;
        },
      );
      return jobs.map(({ id, data, groupId, retryCount }) => (
        { id, ...data as TimerJob["data"], group: groupId ?? "", isRepeat: !!retryCount }
      )).sort((a, b) => a.at - b.at);
    },
    async renew(ids): Promise<void> {
      if (ids.length) await boss.touch(queue, ids, { db });
    },
    async remove(ids): Promise<void> {
      if (ids.length) await remove(ids);
    },
  };
}

function databaseOf(query: Query): PgBossDatabase {
  return { executeSql: async (text, values) => ({ rows: await query(text, values) }) };
}

async function prepareQueue(boss: PgBossInstance, queue: string): Promise<void> {
  if (typeof queue !== "string" || !queue) {
    throw new TypeError("Cannot open the scheduler: `queue` must be a string that is not empty");
  }
  let policy: string | undefined;
  try {
    policy = (await boss.getQueue(queue))?.policy;
    if (!policy) await boss.createQueue(queue);
  } catch (cause) {
    throw new Error(`Cannot open the scheduler's queue "${queue}": ${fieldsOf(cause).message}`, { cause });
  }
  // The other policies drop jobs, or hold them back.
  if (!policy || policy === "standard") return;
  throw new Error(
    `Cannot open the scheduler: the queue "${queue}" has the policy "${policy}", and timers need "standard"; pass another name as \`queue\``,
  );
}
