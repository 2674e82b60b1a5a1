import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { postgresLedger, sqliteLedger } from "@afford/chat-kit/sql";
import { ledgerContract } from "@afford/chat-kit/testing";
import { afterAll, describe, expect, it } from "#testing";
import { refusal } from "../../support/promises.ts";
import { sqliteFiles, sqliteSql } from "../../support/databases.ts";
import { fleet, stampede } from "../../support/fleet.ts";
import { dumpPath, expectFormat1 } from "../../support/format-1.ts";
import { createTables, invoiceKit, tally } from "../../fixtures/sql-invoices.ts";

describe("the SQLite ledger", () => {
  const { path, open, remove } = sqliteFiles();
  const servers = fleet();
  afterAll(async () => {
    await servers.stop();
    remove();
  });

  for (const { name, run } of ledgerContract((options) => sqliteLedger(open(), options))) it(name, run);

  it("has a lease of ten seconds unless told otherwise", async () => {
    expect((await sqliteLedger(open())).leaseMs).toBe(10_000);
  });

  it("names the mistake in a wrong argument", async () => {
    await expect(sqliteLedger("ledger.db" as never)).rejects.toThrow("sqliteLedger takes a database");
    await expect(postgresLedger("postgres://" as never)).rejects.toThrow("postgresLedger takes a pool");
    for (const leaseMs of [10, -1, NaN, Infinity, 2 ** 31, 100.5, "5000" as never]) {
      await expect(sqliteLedger(open(), { leaseMs })).rejects.toThrow("`leaseMs` must be a whole number");
    }
  });

  it("refuses a misspelt option, and a schema, but takes a wider config object", async () => {
    await expect(sqliteLedger(open(), { leaseMS: 500 } as never)).rejects.toThrow("did you mean `leaseMs`?");
    await expect(sqliteLedger(open(), { schema: "shop" } as never)).rejects.toThrow(
      "`schema` is for PostgreSQL",
    );
    const config = { leaseMs: 500, port: 8080 };
    expect((await sqliteLedger(open(), config)).leaseMs).toBe(500);
  });

  it("opens a dump of format 1 whole, and replays its answer", async () => {
    const db = open();
    db.exec(readFileSync(dumpPath("sqlite"), "utf8"));
    db.exec(`UPDATE chat_kit_ledger SET expires_at = ${Date.now() + 3_600_000}`);
    await expectFormat1(sqliteSql(db), () => sqliteLedger(db));
  });

  it("refuses a newer format, and adds nothing to it", async () => {
    const db = open();
    db.exec("CREATE TABLE chat_kit_ledger_format (version); INSERT INTO chat_kit_ledger_format VALUES (3)");
    await expect(sqliteLedger(db)).rejects.toThrow("format 3, and this release reads up to format 2");
    expect(db.prepare("SELECT name FROM sqlite_master").all()).toHaveLength(1);
  });

  it("works on a database that gives BigInts and arrays", async () => {
    const ledger = await sqliteLedger(open(":memory:", { readBigInts: true, returnArrays: true }));
    expect(await ledger.acquire("key:1", "a")).toEqual({ status: "acquired" });
    expect(await ledger.acquire("key:1", "b")).toEqual({ status: "held" });
    expect(await ledger.complete("key:1", "a", "{}", 60_000)).toBe(true);
    expect(await ledger.acquire("key:1", "b")).toEqual({ status: "answered", answer: "{}" });
  });

  it("clears expired rows a batch at a time, and leaves live ones", async () => {
    const db = open();
    const ledger = await sqliteLedger(db);
    const add = db.prepare("INSERT INTO chat_kit_ledger VALUES (?, NULL, ?, '{}')");
    for (let index = 0; index < 1200; index++) add.run(`key:${index}`, 1);
    add.run("key:live", Date.now() + 3_600_000);

    const left: unknown[] = [];
    for (const name of ["lock:1", "lock:2", "lock:3"]) {
      await ledger.acquire(name, "a");
      await ledger.release(name, "a");
      left.push(db.prepare("SELECT count(*) AS n FROM chat_kit_ledger").get()!.n);
    }
    expect(left).toEqual([701, 201, 1]);
  });

  it("stores a late answer if nobody has taken its key meanwhile", async () => {
    const db = open();
    const ledger = await sqliteLedger(db);
    await ledger.acquire("key:1", "a");
    db.exec("UPDATE chat_kit_ledger SET expires_at = 1");
    expect(await ledger.complete("key:1", "a", "{}", 60_000)).toBe(true);
  });

  // A reader lets a write begin, and fails it only at its commit.
  for (
    const [who, lock] of [["writer", "BEGIN EXCLUSIVE"], ["reader", "BEGIN; SELECT * FROM sqlite_master"]]
  ) {
    it(`waits for another ${who} of the file, with no busy timeout`, async () => {
      const file = path();
      const other = open(file);
      async function blocked<T>(work: () => T): Promise<T> {
        other.exec(lock);
        const [result] = await Promise.all([work(), sleep(20).then(() => other.exec("COMMIT"))]);
        return result;
      }
      const rows = () => other.prepare("SELECT holder, answer FROM chat_kit_ledger").all().map(Object.values);

      const ledger = await blocked(() => sqliteLedger(open(file)));
      expect(await blocked(() => ledger.acquire("lock:1", "a"))).toEqual({ status: "acquired" });
      expect(rows()).toEqual([["a", null]]);
      expect(await blocked(() => ledger.renew("lock:1", "a"))).toBe(true);
      await blocked(() => ledger.release("lock:1", "a"));
      await ledger.acquire("key:1", "a");
      expect(await blocked(() => ledger.complete("key:1", "a", "{}", 60_000))).toBe(true);
      expect(rows()).toEqual([[null, "{}"]]);
      await blocked(() => ledger.raiseCounters([{ name: "count", value: 2 }]));
      expect(await blocked(() => ledger.readCounters(["count"]))).toEqual([2]);
    });
  }

  it("yields to a rival whose entry was not yet committed when it looked", async () => {
    const db = open();
    let rival = () => {};
    const ledger = await sqliteLedger({
      prepare(sql) {
        const statement = db.prepare(sql);
        return {
          all: (...values) => statement.all(...values),
          run: (...values) => (rival(), statement.run(...values)),
        };
      },
    });
    rival = () => db.exec("INSERT OR IGNORE INTO chat_kit_ledger VALUES ('lock:1', 'rival', 1e15, NULL)");
    expect(await ledger.acquire("lock:1", "late")).toEqual({ status: "held" });
  });

  it("fails writes before execute, and not reads, while the file stays locked", async () => {
    const [file, sql] = [path(), sqliteSql(open())];
    await createTables(sql);
    const ledger = await sqliteLedger(open(file), { leaseMs: 100 });
    const kit = invoiceKit({ sql, ledger, onError() {} });
    open(file).exec("BEGIN EXCLUSIVE");

    expect((await refusal(kit.call("invoice_pay", { id: "i1" }))).code).toBe("UNAVAILABLE");
    expect((await kit.call("invoice_get", { id: "i1" })).state).toBe("open");
    expect(await tally(sql)).toEqual({ executed: 0, settled: 0 });
    await expect(ledger.acquire("lock:1", "a")).rejects.toThrow("another connection kept the file locked");
  });

  it("grants no lock inside the owner's transaction, whose rollback would undo it", async () => {
    const db = open();
    const ledger = await sqliteLedger(db);
    db.exec("BEGIN");
    const granted = ledger.acquire("lock:1", "a");
    db.exec("ROLLBACK");
    expect(await granted).toEqual({ status: "acquired" });
    expect(await ledger.acquire("lock:1", "b")).toEqual({ status: "held" });
  });

  it("lets two processes pay each invoice once, one with a busy timeout and one without", async () => {
    const file = path();
    const sql = sqliteSql(open(file));
    await sql("PRAGMA journal_mode = WAL");
    await createTables(sql);
    const both = await Promise.all(
      ["0", "5000"].map((BUSY_TIMEOUT) => servers.start({ DATABASE: file, BUSY_TIMEOUT })),
    );
    const outcome = await stampede(both, ["i1", "i2", "i3", "i4", "i5"]);
    expect(outcome).toEqual({ won: 5, replayed: 0, ILLEGAL_TRANSITION: 195 });
    expect(await tally(sql)).toEqual({ executed: 5, settled: 5 });
  });
});
