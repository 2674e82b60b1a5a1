import { setTimeout as sleep } from "node:timers/promises";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { createOrderTables, orderKit } from "../../fixtures/sql-orders.ts";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { httpClient } from "../../support/clients.ts";
import { sqliteFiles } from "../../support/databases.ts";
import { type Child, start } from "../../support/processes.ts";
import { refusal } from "../../support/promises.ts";
import { DAY_MS } from "../../support/stores.ts";
import { openStores, until } from "../support/order-stores.ts";
import { type Postgres, skip, startPostgres } from "../support/postgres.ts";

const timeout = 240_000;
const idsUpTo = (length: number) =>
  Array.from({ length }, (_, index) => `o${String(index).padStart(4, "0")}`);

describe("history, timers and waits of processes on one SQLite file", { timeout }, () => {
  const files = sqliteFiles();
  afterAll(() => files.remove());
  processCases(() => Promise.resolve(files.path()));
});

describe("history, timers and waits of processes on one PostgreSQL", { skip, timeout }, () => {
  let postgres: Postgres;
  beforeAll(async () => postgres = await startPostgres());
  afterAll(() => postgres.close());
  processCases(() => postgres.createDatabase());
});

function processCases(createDatabase: () => Promise<string>) {
  const children: Child[] = [];
  let close: () => unknown;
  afterEach(async () => {
    await Promise.all(children.splice(0).map((child) => child.stop()));
    await close();
  });

  /** A new database, and a kit on it in this process, which runs no worker. */
  async function setUp() {
    const DATABASE = await createDatabase();
    const counts = { statements: 0, loads: 0 };
    const { sql, stores, timersTable, ...opened } = await openStores(DATABASE, () => counts.statements++);
    close = opened.close;
    await createOrderTables(sql);
    const kit = orderKit({ sql: (...query) => sql(...query).finally(() => counts.loads++) }, stores);
    const call = (name: string, args: object, token = "acme", options = {}) =>
      kit.call(name, args, { token }, options);
    const count = async (table: string) => Number((await sql(`SELECT count(*) AS n FROM ${table}`))[0].n);

    function spawn(env: Record<string, string> = {}) {
      children.push(start("tests/slow/support/orders-process.ts", { env: { DATABASE, ...env } }));
      return children.at(-1)!;
    }
    return {
      counts,
      call,
      count,
      spawn,
      timers: () => count(timersTable),
      place: (id: string, inMs: number, tenant?: string) =>
        call("order_create", { id, pay_by: Date.now() + inMs }, tenant),
      callElsewhere: (name: string, args: object, tenant = "acme", env = {}) =>
        spawn({ CALL: JSON.stringify([tenant, name, args]), ...env }).exited,
      moves: async () =>
        (await sql("SELECT * FROM moves")).map(({ tenant, id, move }) => `${tenant} ${id} ${move}`).sort(),
      historyOf: async (id: string, tenant?: string) =>
        (await call("order_history", { id }, tenant)).data.entries.map(({ capability, caller }) =>
          `${capability} by ${caller}`
        ),
      /** Starts a wait on each order, and resolves once all of them have loaded their records. */
      async waitOn(orders: { id: string; stamp: string }[], tenant?: string, signal?: AbortSignal) {
        const loads = counts.loads + orders.length;
        const waits = orders.map(({ id, stamp }) =>
          call("order_wait", { id, since: stamp }, tenant, { signal })
        );
        await until(() => counts.loads >= loads);
        return waits;
      },
    };
  }

  it("makes each of 1,000 moves once, while three workers are killed again and again", async () => {
    const { place, spawn, timers, moves, count } = await setUp();
    const ids = idsUpTo(1000);
    for (let n = 0; n < 1000; n += 100) await Promise.all(ids.slice(n, n + 100).map((id) => place(id, 0)));

    let [kills, isOver] = [0, false];
    async function keepWorking(slot: number) {
      for (let life = slot; !isOver; life++) {
        // A worker makes ten moves at once, so its death finds the other nine at any step.
        const FATE = life % 2 ? "die before commit" : "die after commit";
        const worker = spawn({ FATE, FATAL_WRITE: String(50 + life * 7 % 30) });
        if (await worker.exited !== null) throw new Error(worker.output.stderr);
        kills++;
      }
    }
    await Promise.race([until(async () => await timers() === 0), ...[0, 1, 2].map(keepWorking)]).finally(() =>
      isOver = true
    );

    expect(kills).toBeGreaterThanOrEqual(9);
    expect(await moves()).toEqual(ids.map((id) => `acme ${id} expire`));
    expect(await count("chat_kit_history")).toBe(2000);
  });

  for (const FATE of ["throw", "die before commit"]) {
    it(`leaves no entry and no timer of a write that is rolled back: ${FATE}`, async () => {
      const { callElsewhere, count, timers } = await setUp();
      const exitCode = await callElsewhere("order_create", { id: "o1", pay_by: Date.now() }, "acme", {
        FATE,
      });
      expect(exitCode).toBe(FATE === "throw" ? 1 : null);
      expect(children[0].output.stderr.includes("The write is rolled back")).toBe(FATE === "throw");
      expect([await count("orders"), await count("chat_kit_history"), await timers()]).toEqual([0, 0, 0]);
    });
  }

  it("keeps the entry and the timer of a write whose process dies at its commit", async () => {
    const { callElsewhere, historyOf, timers, spawn, moves } = await setUp();
    const args = { id: "o1", pay_by: Date.now() };
    expect(await callElsewhere("order_create", args, "acme", { FATE: "die after commit" })).toBe(null);
    expect([await historyOf("o1"), await timers()]).toEqual([["order_create by clerk of acme"], 1]);
    spawn();
    await until(async () => await timers() === 0);
    expect(await moves()).toEqual(["acme o1 expire"]);
    expect(await historyOf("o1")).toEqual(["order_expire by system", "order_create by clerk of acme"]);
  });

  it("gives a payment that races its order's expiry exactly one of the two", async () => {
    const { place, spawn, call, timers, moves, count } = await setUp();
    const ids = idsUpTo(100);
    await spawn().until("stdout", /working/);
    const payBy = Date.now() + 1500;
    for (const id of ids) await place(id, payBy - Date.now());
    // The payments set out once the worker is among the same orders.
    while (!await count("moves")) continue;
    const outcomes = await Promise.all(
      ids.map((id) => call("order_pay", { id }).then(() => "paid", ({ code }) => code)),
    );
    await until(async () => await timers() === 0);

    const movesAfter = { paid: ["confirm", "pay"], ILLEGAL_TRANSITION: ["expire"] };
    expect(await moves()).toEqual(
      ids.flatMap((id, index) => movesAfter[outcomes[index]].map((move) => `acme ${id} ${move}`)),
    );
  });

  it("lets a timer for 60 days from now wait", async () => {
    const { place, spawn, timers, moves } = await setUp();
    await place("later", 60 * DAY_MS);
    await place("soon", 1200);
    const worker = spawn();
    await until(async () => (await moves()).length && await timers() < 2);
    expect([await moves(), await timers(), worker.output.stderr]).toEqual([["acme soon expire"], 1, ""]);
  });

  it("costs the database as much for 1,000 idle waiters as for one, and wakes one for another process's write", async () => {
    const { place, waitOn, counts, callElsewhere } = await setUp();
    // One caller may have 100 waits.
    const tenants = idsUpTo(10);
    const first = await place("o1", DAY_MS);
    const orders: { id: string; stamp: string }[] = [];
    for (const tenant of tenants) {
      orders.push(...await Promise.all(idsUpTo(100).map((id) => place(id, DAY_MS, tenant))));
    }
    async function statementsInASecond() {
      const before = counts.statements;
      await sleep(1000);
      return counts.statements - before;
    }

    const leave = new AbortController();
    const [firstWait] = await waitOn([first]);
    const forOne = await statementsInASecond();
    const waits: Promise<unknown>[] = [];
    for (const tenant of tenants) waits.push(...await waitOn(orders.splice(0, 100), tenant, leave.signal));
    const others = Promise.allSettled(waits);
    expect(await statementsInASecond()).toBeLessThanOrEqual(forOne + 4);

    const loads = counts.loads;
    await callElsewhere("order_pay", { id: first.id });
    const statements = counts.statements;
    expect((await firstWait).state).toBe("paid");
    // The history is asked four times a second, and then one record is loaded.
    expect(counts.statements - statements).toBeLessThanOrEqual(4);
    expect(counts.loads - loads).toBe(1);
    leave.abort();
    expect((await others).filter(({ status }) => status === "fulfilled")).toEqual([]);
  });

  it("starts a task on one instance, which dies, and has its result from another", async () => {
    const { place, spawn, moves } = await setUp();
    async function instance() {
      const [child, tasks] = [spawn({ SERVE: "1" }), new TasksClientExtension()];
      const [url] = await child.until("stdout", /http.*\/mcp/);
      const client = await httpClient("modern", url, { token: "acme", extensions: [tasks] });
      return { tasks, stop: () => client.close().then(child.stop) };
    }
    const first = await instance();
    const pay = async (id: string) => {
      await place(id, DAY_MS);
      return (await first.tasks.callTool({ name: "order_pay", arguments: { id } })).task.taskId;
    };
    const [kept, cancelled] = [await pay("o1"), await pay("o2")];
    await first.stop();

    const { tasks, stop } = await instance();
    expect((await tasks.get(kept)).status).toBe("working");
    await tasks.cancel(cancelled);
    spawn();
    const { result } = await tasks.waitFor(kept, { pollIntervalMs: 50 });
    expect([result.structuredContent.state, (await tasks.get(cancelled)).status]).toEqual([
      "confirmed",
      "cancelled",
    ]);
    expect(await moves()).toEqual(["acme o1 confirm", "acme o1 pay", "acme o2 cancel", "acme o2 pay"]);
    await stop();
  });

  it("shares no history, timer or wait between two tenants with one id", async () => {
    const { place, spawn, waitOn, callElsewhere, historyOf, moves, call, counts } = await setUp();
    const [acme, globex] = [await place("o1", 0, "acme"), await place("o1", DAY_MS, "globex")];
    const [[acmeWait], [globexWait]] = [await waitOn([acme], "acme"), await waitOn([globex], "globex")];
    const loads = counts.loads;
    const worker = spawn();
    expect((await acmeWait).state).toBe("expired");
    await worker.stop();
    expect([await moves(), counts.loads - loads]).toEqual([["acme o1 expire"], 1]);

    await callElsewhere("order_pay", { id: "o1" }, "globex");
    expect((await globexWait).state).toBe("paid");
    expect(await historyOf("o1", "acme")).toEqual([
      "order_expire by system",
      "order_create by clerk of acme",
    ]);
    expect(await historyOf("o1", "globex")).toEqual([
      "order_pay by clerk of globex",
      "order_create by clerk of globex",
    ]);
    for (const name of ["order_history", "order_wait"]) {
      expect((await refusal(call(name, { id: "o1" }, "initech"))).code).toBe("NOT_FOUND");
    }
  });
}
