import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import {
  pgBossScheduler,
  postgresHistory,
  postgresLedger,
  postgresTransaction,
  sqliteHistory,
  sqliteLedger,
  sqliteScheduler,
  sqliteTransaction,
} from "@afford/chat-kit/sql";
import type { Ctx } from "../../fixtures/sql-orders.ts";
import { postgresSql, sqliteSql } from "../../support/databases.ts";

const LEASE = { leaseMs: 2000 };

/** All of a kit's stores, at a PostgreSQL URL or in a SQLite file. `onStatement` hears what is run outside a write. */
export function openStores(location: string, onStatement = () => {}) {
  return (location.startsWith("postgres:") ? openPostgres : openSqlite)(location, onStatement);
}

/** Other processes tell of their work only through the database. */
export async function until(isDone: () => unknown) {
  for (const deadline = Date.now() + 90_000; !await isDone(); await sleep(20)) {
    if (Date.now() > deadline) throw new Error(`Still waiting for ${isDone}`);
  }
}

async function openSqlite(file: string, onStatement: () => void) {
  const real = new DatabaseSync(file, { timeout: 30_000 });
  real.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF");
  const db = {
    get isTransaction() {
      return real.isTransaction;
    },
    prepare(text: string) {
      const statement = real.prepare(text);
      return {
        all: (...values) => (onStatement(), statement.all(...values)),
        run: (...values) => (onStatement(), statement.run(...values)),
      };
    },
  };
  return {
    sql: sqliteSql(db as never),
    timersTable: "chat_kit_timers",
    stores: {
      ledger: await sqliteLedger(db, LEASE),
      transaction: sqliteTransaction<Ctx>(db),
      history: await sqliteHistory(db),
      scheduler: await sqliteScheduler(db, LEASE),
    },
    close: () => real.close(),
  };
}

async function openPostgres(connectionString: string, onStatement: () => void) {
  const [{ Pool }, { PgBoss }] = await Promise.all([import("pg"), import("pg-boss")]);
  const pool = new Pool({ connectionString, max: 6 }).on("acquire", onStatement);
  const boss = new PgBoss({
    connectionString,
    max: 3,
    superviseIntervalSeconds: 1,
    monitorIntervalSeconds: 1,
  });
  await boss.on("error", ({ message }) => console.error(message)).start();
  return {
    sql: postgresSql(pool),
    timersTable: "pgboss.job WHERE name = 'chat-kit-timers'",
    stores: {
      ledger: await postgresLedger(pool, LEASE),
      transaction: postgresTransaction<Ctx>(pool, (ctx, client) => ({ ...ctx, sql: postgresSql(client) })),
      history: await postgresHistory(pool),
      scheduler: await pgBossScheduler(boss),
    },
    close: () => Promise.all([boss.stop(), pool.end()]),
  };
}
