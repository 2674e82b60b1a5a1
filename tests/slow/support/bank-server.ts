// The bank, which takes calls as lines of JSON. DATABASE is a PostgreSQL URL or a SQLite file. The process sends
// itself SIGNAL when it reaches the point STOP_AT for the STOP_ON-th time. With SETTLE, the kit has a `settle`.
import { writeSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";
import { DatabaseSync } from "node:sqlite";
import { postgresLedger, postgresTransaction, sqliteLedger, sqliteTransaction } from "@afford/chat-kit/sql";
import { postgresSql, sqliteSql } from "../../support/databases.ts";
import { bankKit, type Ctx, type Point } from "./bank.ts";

const { DATABASE = "", LEASE_MS, STOP_AT, STOP_ON = "1", SIGNAL = "SIGKILL", SETTLE } = process.env;
const options = { leaseMs: Number(LEASE_MS) };

async function connect() {
  if (!DATABASE.startsWith("postgres:")) {
    const db = new DatabaseSync(DATABASE, { timeout: 10_000 });
    db.exec("PRAGMA synchronous = OFF");
    const ledger = await sqliteLedger(db, options);
    return { sql: sqliteSql(db), ledger, transaction: sqliteTransaction<Ctx>(db) };
  }
  const { Pool } = await import("pg");
  const pool = new Pool({ connectionString: DATABASE, max: 4 });
  const transaction = postgresTransaction<Ctx>(pool, (_, client) => ({ sql: postgresSql(client) }));
  return { sql: postgresSql(pool), ledger: await postgresLedger(pool, options), transaction };
}

let arrivals = 0;
function at(point: Point) {
  if (point !== STOP_AT || ++arrivals !== Number(STOP_ON)) return;
  writeSync(1, "stopping\n");
  process.kill(process.pid, SIGNAL);
}

const settle = SETTLE ? ({ applied }) => console.log(`settled ${applied}`) : undefined;
const kit = bankKit({ ...await connect(), at, settle });

createInterface({ input: process.stdin }).on("close", () => process.exit()).on("line", async (line) => {
  const { number, name, args, idempotencyKey } = JSON.parse(line);
  const reply = await kit.call(name, args, undefined, { idempotencyKey }).catch((refusal) => refusal);
  console.log(JSON.stringify({ number, reply }));
});
console.log("ready");
