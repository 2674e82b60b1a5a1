import { readFileSync } from "node:fs";
import {
  pgBossScheduler,
  postgresHistory,
  sqliteHistory,
  sqliteScheduler,
  sqliteTransaction,
} from "@afford/chat-kit/sql";
import { historyContract, schedulerContract } from "@afford/chat-kit/testing";
import { afterAll, describe, expect, it } from "#testing";
import { sqliteFiles, sqliteSql } from "../../support/databases.ts";
import { expectHistoryAndTimers1, storesDumpPath } from "../../support/history-and-timers-1.ts";
import { countEntries, DAY_MS, dueTimer, edit, noteName, order } from "../../support/stores.ts";

describe("history and timers in SQLite", () => {
  const { path, open, remove } = sqliteFiles();
  afterAll(remove);
  const count = (db, table: string) => db.prepare(`SELECT count(*) AS n FROM ${table}`).get().n;

  for (
    const [kind, options] of Object.entries({
      objects: {},
      "BigInts and arrays": { readBigInts: true, returnArrays: true },
    })
  ) {
    describe(`on a database that gives ${kind}`, () => {
      const cases = [
        ...historyContract(() => sqliteHistory(open(":memory:", options))),
        ...schedulerContract((lease) => sqliteScheduler(open(":memory:", options), lease)),
      ];
      for (const { name, run } of cases) it(name, run);
    });
  }

  it("names the mistake in a wrong argument", async () => {
    const mistakes: [() => Promise<unknown>, string][] = [
      [() => sqliteHistory("a.db" as never), "Cannot open the history: sqliteHistory takes a database"],
      [() => sqliteScheduler("a.db" as never), "Cannot open the scheduler: sqliteScheduler takes a database"],
      [() => postgresHistory("postgres://" as never), "postgresHistory takes a pool"],
      [() => pgBossScheduler({ query() {} } as never), "pgBossScheduler takes a started `PgBoss`"],
      [() => sqliteHistory(open(), { keepdays: 1 } as never), "did you mean `keepDays`?"],
      [() => sqliteHistory(open(), { keepDays: 0 }), "`keepDays` must be a positive number"],
      [() => sqliteHistory(open(), { schema: "shop" } as never), "`schema` is for PostgreSQL"],
      [() => sqliteScheduler(open(), { leaseMS: 500 } as never), "did you mean `leaseMs`?"],
      [() => sqliteScheduler(open(), { leaseMs: 10 }), "Cannot open the scheduler: `leaseMs` must be"],
    ];
    for (const [mistake, message] of mistakes) await expect(mistake()).rejects.toThrow(message);
  });

  for (const [name, openStore] of Object.entries({ history: sqliteHistory, scheduler: sqliteScheduler })) {
    it(`refuses a ${name} of a newer format, and adds nothing to it`, async () => {
      const db = open();
      db.exec(`CREATE TABLE chat_kit_${name}_format AS SELECT 99 AS version`);
      await expect(openStore(db)).rejects.toThrow(`Cannot open the ${name}: its tables have format 99`);
      expect(count(db, "sqlite_master")).toBe(1);
    });
  }

  it("opens a dump of format 1 whole, and goes on with its timers", async () => {
    const db = open();
    db.exec(readFileSync(storesDumpPath("sqlite"), "utf8"));
    const [history, scheduler] = [await sqliteHistory(db), await sqliteScheduler(db)];
    await expectHistoryAndTimers1(sqliteSql(db), { history, scheduler, transaction: sqliteTransaction(db) });
    expect(
      db.prepare("SELECT at FROM chat_kit_timers WHERE at > ?").all(Date.UTC(2100, 0)).map(({ at }) => at),
    )
      .toEqual([Date.UTC(2200, 0)]);
  });

  it("joins a transaction on its own connection only, and nobody sees what that rolls back", async () => {
    const db = open();
    const [history, scheduler] = [await sqliteHistory(db), await sqliteScheduler(db)];
    expect([history.within!(open()), scheduler.within!(open())]).toEqual([undefined, undefined]);
    const { position } = await history.changesSince();
    const append = () => history.within!(db)!.append([edit("o1")]);
    const add = () => scheduler.within!(db)!.add([dueTimer()]);
    const write = () =>
      scheduler.within!(db)!.write([{ name: noteName(1), expected: undefined, value: "1" }]);
    const look = () =>
      Promise.all([
        countEntries(history, "o1"),
        Promise.resolve(history.changesSince(position)).then(({ records }) => records.length),
        Promise.resolve(scheduler.take(10, Date.now(), [])).then(({ length }) => length),
        Promise.resolve(scheduler.read([noteName(1)])).then(([value]) => value),
      ]);

    for (const [end, expected] of [["ROLLBACK", [0, 0, 0, undefined]], ["COMMIT", [1, 1, 1, "1"]]] as const) {
      db.exec("BEGIN");
      await append();
      await add();
      await write();
      const seen = look();
      db.exec(end);
      expect(await seen).toEqual(expected);
    }
    for (const late of [append, add, write]) {
      expect(late).toThrow("The transaction ended before `execute` did");
    }
  });

  it("waits for another writer of the file, and needs no write lock while nothing is due", async () => {
    const file = path();
    const [db, other] = [open(file), open(file)];
    const [history, scheduler] = [await sqliteHistory(db), await sqliteScheduler(db)];
    other.exec("BEGIN IMMEDIATE");
    expect(await scheduler.take(1, Date.now(), [])).toEqual([]);
    const writes = [
      history.append([edit("o1"), edit("o1")]),
      scheduler.add([dueTimer()]),
    ];
    other.exec("COMMIT");
    await Promise.all(writes);
    expect([count(other, "chat_kit_history"), count(other, "chat_kit_timers")]).toEqual([2, 1]);
  });

  it("hides entries past keepDays at once, and deletes them as others are written", async () => {
    const db = open();
    const forEver = await sqliteHistory(db);
    await forEver.append([
      ...Array.from({ length: 600 }, () => edit("o1", 31 * DAY_MS)),
      edit("o1", 29 * DAY_MS),
    ]);
    const history = await sqliteHistory(db, { keepDays: 30 });
    expect([await countEntries(forEver, "o1"), await countEntries(history, "o1")]).toEqual([100, 1]);
    for (const left of [102, 3]) {
      await history.append([edit("o2")]);
      await history.read(order("o2"), { limit: 1 });
      expect(count(db, "chat_kit_history")).toBe(left);
    }
  });

  it("deletes the rows that need not be kept any longer", async () => {
    const scheduler = await sqliteScheduler(open());
    const rows = [1, Date.now() + DAY_MS, undefined].map((keepUntil, index) => ({
      name: noteName(index),
      expected: undefined,
      value: "kept",
      keepUntil,
    }));
    await scheduler.write(rows);
    expect(await scheduler.read(rows.map(({ name }) => name))).toEqual([
      undefined,
      "kept",
      "kept",
    ]);
  });
});
