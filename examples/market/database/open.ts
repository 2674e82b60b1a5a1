import { readFile } from "node:fs/promises";
import type { HistoryStore, Ledger, Scheduler, Transaction } from "@afford/chat-kit";
import { pgBossScheduler, postgresHistory, postgresLedger, postgresTransaction } from "@afford/chat-kit/sql";
import { PGlite } from "@electric-sql/pglite";
import { drizzle } from "drizzle-orm/node-postgres";
import { drizzle as drizzlePglite } from "drizzle-orm/pglite";
// @ts-types="@types/pg"
import pg from "pg";
import type { Ctx } from "../context.ts";
import type { User } from "../users.ts";

export interface Database {
  db: Ctx["db"];
  ledger?: Ledger;
  history?: HistoryStore;
  scheduler?: Scheduler;
  transaction: Transaction<Ctx, User>;
  close(): Promise<void>;
}

/** Opens PostgreSQL at `url`, or else an embedded one in memory, and creates any missing tables. */
export async function openDatabase(url?: string): Promise<Database> {
  const tables = await readFile(new URL("tables.sql", import.meta.url), "utf8");
  return url ? openPostgres(url, tables) : openEmbedded(tables);
}

/**
 * Several servers can share this database. The kit's keys, history and timers commit together with the
 * product's rows.
 */
async function openPostgres(url: string, tables: string): Promise<Database> {
  const pool = new pg.Pool({ connectionString: url });
  pool.on("error", (error) => console.error(`PostgreSQL: ${error.message}`));
  await pool.query(tables);
  const { PgBoss } = await import("pg-boss");
  const boss = new PgBoss(url).on("error", (error) => console.error(`pg-boss: ${error.message}`));
  await boss.start();
  return {
    db: drizzle(pool),
    ledger: await postgresLedger(pool),
    history: await postgresHistory(pool),
    scheduler: await pgBossScheduler(boss, { queue: "market-timers" }),
    transaction: postgresTransaction(
      pool,
      (ctx: Ctx, client: pg.PoolClient) => ({ ...ctx, db: drizzle(client) }),
    ),
    async close() {
      await boss.stop();
      await pool.end();
    },
  };
}

/**
 * The data is lost when the process ends, so the default in-memory ledger, history and scheduler are enough.
 * PGlite has one connection, and makes other queries wait while a transaction runs.
 */
async function openEmbedded(tables: string): Promise<Database> {
  const client = new PGlite();
  await client.exec(tables);
  return {
    db: drizzlePglite(client),
    transaction: (run, { ctx }) => ctx.db.transaction((db) => run({ ctx: { ...ctx, db } })),
    close: () => client.close(),
  };
}
