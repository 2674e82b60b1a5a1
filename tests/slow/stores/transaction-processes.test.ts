// A write in a transaction happens once, while its process is killed or frozen.
import { createInterface } from "node:readline";
import { Pool } from "pg";
import type { Sql } from "../../fixtures/sql-invoices.ts";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from "../../support/bdd.ts";
import { postgresSql, sqliteFiles, sqliteSql } from "../../support/databases.ts";
import { type Child, start as startProcess } from "../../support/processes.ts";
import { books, openAccounts, OPENING_BALANCE, type Point, POINTS } from "../support/bank.ts";
import { type Postgres, skip, startPostgres } from "../support/postgres.ts";

const timeout = 360_000;
const LEASE_MS = "500";
/** Nothing waits for a survivor's lease to end, and a busy machine could make it miss a short one. */
const SURVIVOR = { LEASE_MS: "10000" };
const ACCOUNTS = 20;
const DEPOSIT = { id: "a0", cents: 5, memo: "deposit" };
const NO_REPLY = { error: { code: "no reply" } };

function cases(freezesAt: Point[], create: () => Promise<{ location: string; sql: Sql }>) {
  const running: Child[] = [];
  let location: string, sql: Sql;

  async function start(env = {}) {
    const server = startProcess("tests/slow/support/bank-server.ts", {
      env: { DATABASE: location, LEASE_MS, ...env },
    });
    running.push(server);
    const { stdin, stdout } = server.process;
    const waiting: ((reply) => void)[] = [];
    stdin.on("error", () => {});
    createInterface({ input: stdout }).on("line", (line) => {
      if (!line.startsWith("{")) return;
      const { number, reply } = JSON.parse(line);
      waiting[number](reply);
    });
    function call(name: string, args: object, idempotencyKey: string) {
      stdin.write(
        `${JSON.stringify({ number: waiting.length, name: `account_${name}`, args, idempotencyKey })}\n`,
      );
      return Promise.race([
        new Promise((resolve) => waiting.push(resolve)),
        server.exited.then(() => NO_REPLY),
      ]);
    }
    await server.until("stdout", /ready/);
    return { ...server, call };
  }

  beforeEach(async () => {
    ({ location, sql } = await create());
    await openAccounts(sql, ACCOUNTS);
  });
  afterEach(() => Promise.all(running.splice(0).map((server) => server.stop())));

  /** Freezes a deposit at a point until another process has changed its account, and answers with its reply. */
  async function overtake(STOP_AT: Point) {
    const [frozen, successor] = await Promise.all([
      start({ STOP_AT, SIGNAL: "SIGSTOP", SETTLE: "1" }),
      start(SURVIVOR),
    ]);
    const late = frozen.call("deposit", DEPOSIT, "k");
    await frozen.until("stdout", /stopping/);
    expect(await successor.call("deposit", { ...DEPOSIT, cents: 100 }, "other")).toMatchObject({
      data: { balance: OPENING_BALANCE + 100 },
    });
    frozen.process.kill("SIGCONT");
    const reply = await late;
    expect(await books(sql)).toMatchObject({ entries: 1, added: 100 });
    const [, applied] = await frozen.until("stdout", /settled (\w+)\n/);

    expect(await frozen.call("deposit", DEPOSIT, "k")).toMatchObject({
      data: { balance: OPENING_BALANCE + 105 },
    });
    expect(await books(sql)).toEqual({ entries: 2, added: 105, holds: 0 });
    return { ...reply.error, applied };
  }

  for (const SETTLE of ["", "1"]) {
    it(`a kill at each point and a retry make one row, ${SETTLE ? "with" : "without"} settle`, async () => {
      const [successor, ...doomed] = await Promise.all([
        start({ ...SURVIVOR, SETTLE }),
        ...POINTS.map((STOP_AT) => start({ STOP_AT, SETTLE })),
      ]);
      const depositAt = (index: number) => ({ ...DEPOSIT, id: `a${index}`, memo: POINTS[index] });
      for (const [index, server] of doomed.entries()) {
        expect(await server.call("deposit", depositAt(index), `k${index}`)).toBe(NO_REPLY);
      }
      expect(await sql("SELECT memo FROM entries")).toEqual([{ memo: "after the commit" }]);

      for (const [index, point] of POINTS.entries()) {
        const { data, replayed = false } = await successor.call("deposit", depositAt(index), `k${index}`);
        expect([point, data, replayed]).toEqual([
          point,
          { balance: OPENING_BALANCE + 5 },
          point === "after the commit",
        ]);
      }
      expect(await books(sql)).toMatchObject({ entries: 4, added: 20 });
      // No record is left locked.
      for (const index of POINTS.keys()) await successor.call("deposit", depositAt(index), `next${index}`);
      expect(await books(sql)).toEqual({ entries: 8, added: 40, holds: 0 });
      expect(successor.output.stderr).toBe("");
    });
  }

  it("a write that is frozen before its transaction holds nothing, and loads afresh when it goes on", async () => {
    const [frozen, successor] = await Promise.all([
      start({ STOP_AT: "before execute", SIGNAL: "SIGSTOP" }),
      start(SURVIVOR),
    ]);
    const late = frozen.call("deposit", DEPOSIT, "k");
    await frozen.until("stdout", /stopping/);
    await successor.call("deposit", { ...DEPOSIT, cents: 100 }, "other");
    frozen.process.kill("SIGCONT");
    expect(await late).toMatchObject({ data: { balance: OPENING_BALANCE + 105 } });
    expect(await books(sql)).toEqual({ entries: 2, added: 105, holds: 0 });
  });

  for (const point of freezesAt) {
    it(`a holder that is frozen ${point} commits nothing`, async () => {
      expect(await overtake(point)).toMatchObject({
        code: "UNAVAILABLE",
        kind: "lease_lost",
        applied: "false",
      });
    });
  }

  it("a bulk call that is killed midway repeats no record", async () => {
    const ids = ["a0", "a1", "a2", "a3", "a4", "a5"];
    const args = { ids, cents: 5, memo: "bulk" };
    const [first, second, last] = await Promise.all([
      start({ STOP_AT: "after the commit", STOP_ON: "2" }),
      start({ STOP_AT: "before the commit", STOP_ON: "3" }),
      start(SURVIVOR),
    ]);
    expect(await first.call("deposit_many", args, "k")).toBe(NO_REPLY);
    expect(await books(sql)).toMatchObject({ entries: 2 });
    expect(await second.call("deposit_many", args, "k")).toBe(NO_REPLY);
    expect(await books(sql)).toMatchObject({ entries: 4 });
    expect(await last.call("deposit_many", args, "k")).toMatchObject({
      items: ids.map((id) => ({ id, data: { balance: OPENING_BALANCE + 5 } })),
      refused: [],
    });
    expect(await books(sql)).toEqual({ entries: 6, added: 30, holds: 0 });
  });

  it("four processes make 5,000 transfers once each, while some are killed", async () => {
    const TRANSFERS = 5000;
    // Each of the first four dies at another point, with other calls under way, and a new one takes its place.
    const servers = POINTS.map((STOP_AT, index) => start({ STOP_AT, STOP_ON: String(200 * (index + 1)) }));
    const doomed = await Promise.all(servers);
    let deaths = 0;
    let isOver = false;
    for (const [index, server] of doomed.entries()) {
      server.exited.then(() =>
        isOver || (deaths++, servers[index] = start({ SETTLE: index % 2 ? "1" : "" }))
      );
    }

    const refusals = new Set<string>();
    const pick = (count: number) => Math.floor(Math.random() * count);
    let next = 0;
    async function lane() {
      while (next < TRANSFERS) {
        const [memo, from] = [`t${next++}`, pick(ACCOUNTS)];
        const to = (from + 1 + pick(ACCOUNTS - 1)) % ACCOUNTS;
        const args = { id: `a${from}`, to: `a${to}`, cents: 1 + pick(50), memo };
        for (;;) {
          const { error } = await (await servers[pick(servers.length)]).call("transfer", args, memo);
          if (!error) break;
          // On a busy machine, a live process may miss so short a lease. A deadlock would be CONFLICT.
          if (error === NO_REPLY.error || error.kind === "lease_lost") continue;
          refusals.add(JSON.stringify(error));
          break;
        }
      }
    }
    await Promise.all(Array.from({ length: 8 }, lane));
    isOver = true;
    await Promise.all(servers);

    expect([...refusals]).toEqual([]);
    expect(deaths).toBe(4);
    expect(await books(sql)).toMatchObject({ entries: 2 * TRANSFERS, added: 0 });
    expect(await sql("SELECT memo FROM entries GROUP BY memo HAVING count(*) <> 2")).toEqual([]);
    const booked = "SELECT sum(cents) FROM entries WHERE account = id";
    expect(await sql(`SELECT id FROM accounts WHERE balance <> ${OPENING_BALANCE} + (${booked})`)).toEqual(
      [],
    );
  });
}

// Much of the time goes in waiting for locks, so the two databases are tested side by side.
describe("transactions of several processes", { concurrency: 2 }, () => {
  describe("on PostgreSQL", { skip, timeout, concurrency: 1 }, () => {
    const pools: Pool[] = [];
    let postgres: Postgres;
    beforeAll(async () => postgres = await startPostgres());
    afterAll(async () => {
      await Promise.all(pools.map((pool) => pool.end()));
      await postgres.close();
    });

    cases(["inside execute", "before the commit"], async () => {
      const location = await postgres.createDatabase();
      // The cluster may stop before an ended pool's connections have closed.
      pools.push(new Pool({ connectionString: location, max: 1 }).on("error", () => {}));
      return { location, sql: postgresSql(pools.at(-1)) };
    });
  });

  describe("on SQLite", { timeout, concurrency: 1 }, () => {
    const files = sqliteFiles();
    afterAll(() => files.remove());

    // A process that is frozen inside a transaction keeps the whole file locked.
    cases([], () => {
      const location = files.path();
      const db = files.open(location, { timeout: 10_000 });
      db.exec("PRAGMA journal_mode = WAL");
      return Promise.resolve({ location, sql: sqliteSql(db) });
    });
  });
});
