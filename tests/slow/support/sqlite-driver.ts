// Checks the SQLite stores on bun:sqlite under Bun, and on better-sqlite3 under Node. It prints what passed.
import assert from "node:assert/strict";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { sqliteHistory, sqliteLedger, sqliteScheduler } from "@afford/chat-kit/sql";
import { historyContract, ledgerContract, schedulerContract } from "@afford/chat-kit/testing";

const [driver, file] = process.argv.slice(2);
const { default: Database } = await import(driver);

function open(path = ":memory:") {
  const db = new Database(path);
  db.exec("PRAGMA busy_timeout = 0");
  return db;
}

for (const { run } of ledgerContract((options) => sqliteLedger(open(), options))) await run();
for (const { run } of historyContract(() => sqliteHistory(open()))) await run();
for (const { run } of schedulerContract((options) => sqliteScheduler(open(), options))) await run();
console.log("contract");

const db = open(file);
const ledger = await sqliteLedger(db);
db.exec("BEGIN");
const granted = ledger.acquire("lock:1", "a");
db.exec("ROLLBACK");
assert.deepEqual([await granted, await ledger.acquire("lock:1", "b")], [{ status: "acquired" }, {
  status: "held",
}]);
console.log("rollback");

// A reader lets a write begin, and fails it only at its commit.
const other = open(file);
for (const lock of ["BEGIN EXCLUSIVE", "BEGIN; SELECT * FROM sqlite_master"]) {
  const writes = [
    ["chat_kit_ledger", (name: string) => ledger.acquire(name, "a")],
    ["chat_kit_counters", (name: string) => ledger.raiseCounters([{ name, value: 1 }])],
  ] as const;
  for (const [table, write] of writes) {
    const name = `key:${crypto.randomUUID()}`;
    other.exec(lock);
    await Promise.all([write(name), sleep(20).then(() => other.exec("COMMIT"))]);
    assert.equal(other.prepare(`SELECT name FROM ${table} WHERE name = ?`).all(name).length, 1);
  }
}
console.log("locked file");
