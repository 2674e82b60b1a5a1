// The invoices over HTTP. DATABASE is a PostgreSQL URL or a SQLite file. RECORDS is a file that keeps the
// invoices out of PostgreSQL. With HOLD set, a payment waits in the bank for the line "go" on stdin.
import { once } from "node:events";
import process from "node:process";
import { createInterface } from "node:readline";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { postgresLedger, sqliteLedger } from "@afford/chat-kit/sql";
import { serveKit } from "../support/servers.ts";
import { postgresSql, sqliteSql } from "./databases.ts";
import { invoiceKit, type Options } from "./invoices.ts";

const { DATABASE = "", RECORDS, NAME, HOLD, LEASE_MS = "10000", BUSY_TIMEOUT = "0" } = process.env;

const open = (file: string, busyTimeout: string) => {
  const db = new DatabaseSync(file);
  db.exec(`PRAGMA busy_timeout = ${busyTimeout}`);
  return db;
};

async function connect() {
  const options = { leaseMs: Number(LEASE_MS) };
  if (!DATABASE.startsWith("postgres:")) {
    // Two connections, so that the ledger's can go without a busy timeout.
    const ledger = await sqliteLedger(open(DATABASE, BUSY_TIMEOUT), options);
    return { sql: sqliteSql(open(DATABASE, "30000")), ledger };
  }
  const { Pool } = await import("pg");
  const pool = new Pool({ connectionString: DATABASE, max: 4 });
  const sql = RECORDS ? sqliteSql(open(RECORDS, "30000")) : postgresSql(pool);
  return { sql, ledger: await postgresLedger(pool, options) };
}

const commands = createInterface({ input: process.stdin });
commands.on("line", (line) => commands.emit(`command:${line}`)).on("close", () => process.exit());
// Sent from here, the signal can't land in the middle of a statement, with SQLite's file locked.
commands.on("command:freeze", () => process.kill(process.pid, "SIGSTOP"));

const bank: Options["bank"] = async ({ effectKey, signal }) => {
  if (!HOLD) return await sleep(20);
  signal.addEventListener("abort", () => console.log(`aborted ${signal.reason.kind}`));
  console.log(`paying ${effectKey}`);
  await once(commands, "command:go");
};

console.log((await serveKit(invoiceKit({ ...await connect(), name: NAME, bank }))).url);
