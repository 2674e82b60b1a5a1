// What real processes can rely on, whichever database their ledger is in.
import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { fleet, stampede } from "../../support/fleet.ts";
import { createTables, type Sql, tally } from "../../fixtures/sql-invoices.ts";
import { afterEach, beforeEach, expect, it } from "../../support/bdd.ts";

interface Database {
  /** How many processes race. */
  racers: number;
  /** The SQL for the milliseconds until `expires_at`. */
  msLeft: string;
  create(): Promise<{ location: string; sql: Sql }>;
}

const LEASE_MS = 2000;

export function processCases({ racers, msLeft, create }: Database) {
  const servers = fleet();
  let location: string, sql: Sql;
  const start = (env = {}) => servers.start({ DATABASE: location, ...env });
  const startHolder = (NAME: string) => start({ NAME, HOLD: "1", LEASE_MS: String(LEASE_MS) });
  const holds = () => sql("SELECT name, holder FROM chat_kit_ledger WHERE holder IS NOT NULL ORDER BY name");

  beforeEach(async () => {
    ({ location, sql } = await create());
    await createTables(sql);
  });
  afterEach(() => servers.stop());

  it(`${racers} processes that start together execute and settle once under 200 racing calls`, async () => {
    const all = await Promise.all(Array.from({ length: racers }, () => start()));
    expect(await stampede(all, ["i1"])).toEqual({ won: 1, replayed: 0, ILLEGAL_TRANSITION: 199 });
    expect(await tally(sql)).toEqual({ executed: 1, settled: 1 });

    expect(await stampede(all, ["i2"], "one key")).toEqual({ won: 1, replayed: 199 });
    expect(await tally(sql)).toEqual({ executed: 2, settled: 2 });

    const many = Array.from({ length: 25 }, (_, index) => `many-${index}`);
    expect(await stampede(all, many)).toEqual({ won: 25, replayed: 0, ILLEGAL_TRANSITION: 175 });
    expect(await tally(sql)).toEqual({ executed: 27, settled: 27 });
    expect(await holds()).toEqual([]);
    expect(all.map(({ output }) => output.stderr).join("")).toBe("");
  });

  it("a killed holder frees its record and key within a lease, and the retry has its effectKey", async () => {
    const [first, second] = await Promise.all([startHolder("first"), startHolder("second")]);
    const lost = first.call("invoice_pay", "i1", "k").catch(() => "no reply");
    const effectKey = await first.paying();
    await first.stop();
    expect(await lost).toBe("no reply");
    const left = await sql(`SELECT ${msLeft} AS ms FROM chat_kit_ledger`);
    expect(left.map(({ ms }) => Number(ms) <= LEASE_MS)).toEqual([true, true]);

    const retry = second.call("invoice_pay", "i1", "k");
    expect(await second.paying()).toBe(effectKey);
    second.tell("go");
    expect(await retry).toMatchObject({ state: "paid", data: { receipt: "second" } });
    expect(await holds()).toEqual([]);
  });

  it("the retry of a killed refund has its effectKey, though another refund has changed the version", async () => {
    const [first, other, third] = await Promise.all([startHolder("first"), start(), startHolder("third")]);
    const lost = first.call("order_refund", "o1", "A", "a").catch(() => "no reply");
    const effectKey = await first.paying();
    await first.stop();
    expect(await lost).toBe("no reply");
    expect(await other.call("order_refund", "o1", "B", "b")).toMatchObject({ version: 1 });

    const retry = third.call("order_refund", "o1", "A", "a");
    const retryKey = await third.paying();
    third.tell("go");
    expect(await retry).toMatchObject({ version: 2 });
    expect(retryKey).toBe(effectKey);
  });

  it("an execute that is longer than a lease keeps its lock and its key", async () => {
    const [slow, rival] = await Promise.all([startHolder("slow"), start({ NAME: "rival" })]);
    const payment = slow.call("invoice_pay", "i1", "k");
    await slow.paying();
    const twin = rival.call("invoice_pay", "i1", "k");
    const other = rival.call("invoice_pay", "i1").catch((error) => error);
    await sleep(LEASE_MS * 1.6);
    slow.tell("go");

    expect(await payment).toMatchObject({ data: { receipt: "slow" } });
    expect(await twin).toMatchObject({ data: { receipt: "slow" }, replayed: true });
    expect(await other).toMatchObject({ code: "ILLEGAL_TRANSITION" });
    expect(await tally(sql)).toEqual({ executed: 1, settled: 1 });
    expect(slow.output.stdout).not.toContain("aborted");
  });

  it("a holder frozen past its lease is aborted, and can't touch what its successor holds", async () => {
    const [frozen, successor] = await Promise.all([startHolder("frozen"), startHolder("successor")]);
    const late = frozen.call("invoice_pay", "i1", "k");
    const effectKey = await frozen.paying();
    frozen.tell("freeze");
    const retry = successor.call("invoice_pay", "i1", "k");
    expect(await successor.paying()).toBe(effectKey);
    const successors = await holds();
    expect(successors).toHaveLength(2);

    frozen.process.kill("SIGCONT");
    await frozen.until("stdout", /aborted lease_lost/);
    // It ignores its signal, and runs on to store its answer and release its lock.
    frozen.tell("go");
    await late;
    expect(await holds()).toEqual(successors);
    await frozen.until("stderr", /An answer was lost/);

    successor.tell("go");
    await retry;
    const replay = await frozen.call("invoice_pay", "i1", "k");
    expect(replay).toMatchObject({ data: { receipt: "successor" }, replayed: true });
  });

  it("a reply that is lost is replayed by another process, with no second charge", async () => {
    const [first, second] = await Promise.all([start({ NAME: "first", HOLD: "1" }), start()]);
    const headers = { "content-type": "application/json", "idempotency-key": "k" };
    const lost = request(`${first.url}/api/kit/invoice_pay`, { method: "POST", headers });
    lost.on("error", () => {}).end('{"id":"i1"}');
    await first.paying();
    lost.destroy();
    await first.until("stdout", /aborted/);
    first.tell("go");

    const expected = { state: "paid", data: { receipt: "first" }, replayed: true };
    expect(await second.call("invoice_pay", "i1", "k")).toMatchObject(expected);
    // The lock goes last, so once this has had it, the first call is settled.
    await expect(second.call("invoice_pay", "i1")).rejects.toMatchObject({ code: "ILLEGAL_TRANSITION" });
    await first.stop();
    expect(await second.call("invoice_pay", "i1", "k")).toMatchObject(expected);
    expect(await tally(sql)).toEqual({ executed: 1, settled: 1 });
  });
}
