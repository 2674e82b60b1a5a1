import { readFile } from "node:fs/promises";
import { type KitOptions, memoryHistory, memoryLedger, memoryScheduler } from "@afford/chat-kit";
import { postgresStores } from "@afford/chat-kit/sql";
import { PGlite } from "@electric-sql/pglite";
import { drizzle } from "drizzle-orm/node-postgres";
import { drizzle as drizzlePglite } from "drizzle-orm/pglite";
// @ts-types="@types/pg"
import pg from "pg";
import type { Ctx } from "../context.ts";
import type { User } from "../users.ts";

export interface Database {
  db: Ctx["db"];
  stores: Pick<KitOptions<Ctx, User>, "ledger" | "transaction" | "history" | "scheduler">;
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
    stores: await postgresStores(pool, {
      inside: (ctx, client) => ({ ...ctx, db: drizzle(client) }),
      boss,
      queue: "market-timers",
    }),
    async close() {
      await boss.stop();
      await pool.end();
    },
  };
}

/**
 * The data is lost when the process ends, so the ledger, the history and the timers can be in memory too.
 * PGlite has one connection, and makes other queries wait while a transaction runs.
 */
async function openEmbedded(tables: string): Promise<Database> {
  const client = new PGlite();
  await client.exec(tables);
  return {
    db: drizzlePglite(client),
    stores: {
      ledger: memoryLedger(),
      transaction: (run, { ctx }) => ctx.db.transaction((db) => run({ ctx: { ...ctx, db } })),
      history: memoryHistory(),
      scheduler: memoryScheduler(),
    },
    close: () => client.close(),
  };
}
