// `effectKey` stays the same until its write commits, and is never given out again after that. These run on each store.
import { expect, it } from "#testing";
import { ChatKitError } from "@afford/chat-kit";
import { billing, type Mishap } from "../fixtures/billing.ts";
import { gate, refusal } from "./promises.ts";
import { seeded } from "./random.ts";
import type { SiteKind } from "./sites.ts";

const ONE = { id: "1" };
const TEN = { id: "1", cents: 10 };
const AT_ONCE = { retry: { attempts: 5, delayMs: 1 } };

/** A tally in which the book and the bank agree on these. */
const both = (...effects: string[]) => ({ booked: effects, paid: effects });

export function effectKeyCases(kind: SiteKind) {
  async function after(...mishaps: (Mishap | undefined)[]) {
    return Object.assign(await billing(kind), { mishaps });
  }

  it("charges once if a timer's payment times out, and a person then pays", async () => {
    const { call, runTimersUntil, tally } = await after("timeout");
    await call("invoice_comment", ONE);
    await runTimersUntil(1);
    await call("invoice_pay", ONE);
    expect(await tally()).toEqual(both("invoice_pay 1"));
  });

  it("charges once if a person's payment times out, and the timer then pays", async () => {
    const { call, runTimersUntil, tally } = await after("timeout");
    await call("invoice_comment", ONE);
    await refusal(call("invoice_pay", { ...ONE, idempotency_key: "mine" }));
    await runTimersUntil(2);
    expect(await tally()).toEqual(both("invoice_pay 1"));
  });

  it("charges once if a timer gives up, and a comment then starts a new round", async () => {
    const { call, mishaps, runTimersUntil, tally } = await billing(kind, AT_ONCE);
    mishaps.push(...Array(5).fill("timeout"));
    await call("invoice_comment", ONE);
    await runTimersUntil(5);
    expect((await tally()).booked).toEqual([]);
    await call("invoice_comment", ONE);
    await runTimersUntil(6);
    expect(await tally()).toEqual(both("invoice_pay 1"));
  });

  it("charges once if a worker is killed after a renewal's charge, and the record is edited", async () => {
    const { call, mishaps, survive, runTimersUntil, tally } = await billing(kind, AT_ONCE);
    mishaps.push("kill");
    await call("account_edit", ONE);
    expect(await survive(runTimersUntil(1))).toBe(true);
    await call("account_edit", ONE);
    await runTimersUntil(2);
    expect(await tally()).toEqual(both("account_renew 1"));
  });

  it("pays both of two callers' equal withdrawals, when the first fails and is retried last", async () => {
    for (const mishap of ["down", "timeout"] as const) {
      const { call, tally } = await after(mishap);
      const retried = () => call("account_withdraw", { ...TEN, idempotency_key: "a" }, "ada");
      await refusal(retried());
      await call("account_withdraw", { ...TEN, idempotency_key: "b" }, "bob");
      await retried();
      expect((await retried()).replayed).toBe(true);
      expect(await tally()).toEqual(both("account_withdraw 1 10", "account_withdraw 1 10"));
    }
  });

  it("pays each of two records that had the same id", async () => {
    for (const name of ["invoice", "order"]) {
      const { call, tally } = await after();
      for (const _ of [1, 2]) {
        await call(`${name}_create`, { number: "2" });
        await call(`${name}_pay`, { id: "2" });
        await call(`${name}_remove`, { id: "2" });
      }
      expect(await tally()).toEqual(both(`${name}_pay 2`, `${name}_pay 2`));
    }
  });

  it("does not hand a removed record's open key to the next record with its id", async () => {
    const { call, bank } = await after("timeout");
    await refusal(call("invoice_pay", ONE));
    await call("invoice_remove", ONE);
    await call("invoice_create", { number: "1" });
    await call("invoice_pay", ONE);
    expect(bank.effects.size).toBe(2);
  });

  it("keeps a key through edits, other callers, other idempotency keys and other writes", async () => {
    const { call, restart, tally } = await after("timeout");
    await refusal(call("account_withdraw", { ...TEN, idempotency_key: "a" }));
    await call("account_edit", ONE);
    await call("account_withdraw", { ...ONE, cents: 20 });
    await restart();
    await call("account_withdraw", TEN, "bob");
    const { booked, paid } = await tally();
    expect([paid, booked.reverse()]).toEqual([["account_withdraw 1 10", "account_withdraw 1 20"], paid]);
  });

  it("keeps a key when the retry spells out a default", async () => {
    const { call, tally, mishaps } = await after("timeout");
    await refusal(call("account_withdraw", TEN));
    await call("account_withdraw", { ...TEN, tags: [] });
    mishaps.push("timeout");
    await refusal(call("donate", { cents: 5, idempotency_key: "a" }));
    await call("donate", { cents: 5, tags: [], idempotency_key: "a" });
    const { booked, paid } = await tally();
    expect([paid.length, booked]).toEqual([2, paid]);
  });

  it("knows a write with no record by its caller, idempotency key and arguments", async () => {
    const { call, bank } = await after(...Array(7).fill("timeout"));
    const keyed = { cents: 10, idempotency_key: "a" };
    const others = [{ ...keyed, cents: 20 }, { ...keyed, idempotency_key: "b" }, { cents: 10 }, {
      cents: 10,
    }];
    for (const args of [keyed, ...others]) await refusal(call("donate", args));
    await refusal(call("donate", keyed, "bob"));
    await refusal(call("donate", keyed));
    expect([bank.effects.size, bank.keys.at(-1)]).toEqual([6, bank.keys[0]]);
  });

  it("gives each caller their own key for a transition that is perCaller", async () => {
    const { call, tally } = await after("timeout");
    await refusal(call("account_buy", ONE, "ada"));
    for (const who of ["bob", "ada", "ada"]) await call("account_buy", ONE, who);
    expect(await tally()).toEqual({
      booked: ["account_buy 1 bob", "account_buy 1 ada", "account_buy 1 ada"],
      paid: ["account_buy 1 ada", "account_buy 1 bob", "account_buy 1 ada"],
    });
  });

  it("charges next month, after a webhook has settled a payment that timed out", async () => {
    const { call, bank, tally } = await after("timeout");
    await refusal(call("invoice_pay", ONE));
    await call("invoice_settle", { ...ONE, reference: bank.keys[0] });
    await call("invoice_reopen", ONE);
    await call("invoice_pay", ONE);
    expect(await tally()).toEqual(both("invoice_pay 1", "invoice_pay 1"));
  });

  it("stores one counter for a write that reads its key, and none for other writes", async () => {
    const { call, site } = await after("timeout");
    await refusal(call("account_withdraw", TEN));
    await call("account_edit", { ...ONE, idempotency_key: "a" });
    await call("invoice_create", { number: "2", idempotency_key: "a" });
    await call("donate", { cents: 10 });
    expect(await site.countCounters()).toBe(0);
    await call("account_withdraw", TEN);
    await call("account_withdraw", TEN);
    expect(await site.countCounters()).toBe(1);
  });

  for (const [name, args] of [["invoice_pay", ONE], ["account_withdraw", TEN], ["donate", { cents: 10 }]]) {
    it(`renews the key of a declined ${name}, keeps none of its data, and frees its idempotency key`, async () => {
      const { call, restart, bank, book, errors } = await after("decline", "decline", "timeout");
      const attempt = () => call(name, { ...args, idempotency_key: "a" });
      expect([(await refusal(attempt())).kind, await book(), errors]).toEqual(["declined", [], []]);
      await restart();
      expect((await refusal(attempt())).kind).toBe("declined");
      await refusal(attempt());
      expect((await attempt()).replayed).toBeFalsy();
      expect(bank.keys.map((key) => bank.keys.indexOf(key))).toEqual([0, 1, 2, 2]);
      expect((await book()).map(({ key }) => key)).toEqual([bank.keys[2]]);
    });
  }

  it("renews a key before a call that waits gets the record, on this server or another", async () => {
    for (const isElsewhere of [false, true]) {
      const world = await after("decline");
      const second = isElsewhere ? await world.otherServer() : world.call;
      const [entered, go] = [gate(), gate()];
      world.during = () => (entered.open(), go.opened);
      const declined = refusal(world.call("invoice_pay", ONE));
      await entered.opened;
      const waiting = second("invoice_pay", ONE, "bob");
      await new Promise((resolve) => setTimeout(resolve));
      go.open();
      expect([(await declined).kind, (await waiting).state]).toEqual(["declined", "paid"]);
      expect(await world.tally()).toEqual(both("invoice_pay 1"));
    }
  });

  it("gives a timer's next attempt a new key after a decline", async () => {
    const { call, mishaps, runTimersUntil, tally } = await billing(kind, AT_ONCE);
    mishaps.push("decline");
    await call("invoice_comment", ONE);
    await runTimersUntil(2);
    expect(await tally()).toEqual(both("invoice_pay 1"));
  });

  if (kind.transaction === "none") return;

  it("charges once if a checkout makes a payment, charges it, and meets a serialization failure", async () => {
    const { call, bank, tally } = await after("conflict");
    await call("account_checkout", ONE);
    expect([bank.keys.length, await tally()]).toEqual([2, both("payment_charge")]);
    await call("account_checkout", ONE);
    expect(await tally()).toEqual(both("payment_charge", "payment_charge"));
  });

  it("renews the key of an inner call, on a new record or an old one", async () => {
    for (const [name, args] of [["account_checkout", ONE], ["refund", { cents: 10 }]]) {
      const { call, rows, bank, tally } = await after("decline");
      await refusal(call(name, args));
      expect([await rows().all("payment"), await tally()]).toEqual([[], both()]);
      await call(name, args);
      expect([bank.declined.size, bank.effects.size]).toEqual([1, 1]);
    }
  });

  it("keeps the key of an inner call when its outer write renews its own", async () => {
    const { call, tally } = await after(undefined, "decline");
    const checkOut = () => call("account_checkout", { ...ONE, insured: true });
    await refusal(checkOut());
    await checkOut();
    expect(await tally()).toEqual(both("payment_charge", "insurance"));
    await checkOut();
    expect(await tally()).toEqual(both("payment_charge", "insurance", "payment_charge", "insurance"));
  });

  it("sends both of two equal refunds through inner calls, when the first fails and is retried last", async () => {
    const { call, tally } = await after("refused commit");
    await refusal(call("refund", { cents: 304, idempotency_key: "a" }));
    await call("refund", { cents: 304, idempotency_key: "b" });
    await call("refund", { cents: 304, idempotency_key: "a" });
    expect(await tally()).toEqual(both("account_withdraw 1 304", "account_withdraw 1 304"));
  });

  it("gives a transition the same key from inside and from outside", async () => {
    const { call, tally } = await after("timeout");
    await refusal(call("refund", { cents: 10 }));
    await call("account_withdraw", { ...TEN, idempotency_key: "a" });
    expect(await tally()).toEqual(both("account_withdraw 1 10"));
  });

  it("gives two equal inner calls a key each, and the same two when the write is retried", async () => {
    const { call, tally } = await after(undefined, "timeout");
    await refusal(call("refund", { cents: 10, times: 2 }));
    await call("refund", { cents: 10, times: 2 });
    await call("refund", { cents: 10, times: 2 });
    expect(await tally()).toEqual(both(...Array(4).fill("account_withdraw 1 10")));
  });
}

/** Random callers, timers, edits and mishaps. When all has been retried, the book and the bank must agree. */
export function effectKeyProperty(kind: SiteKind, { seeds, steps = 40 }: { seeds: number; steps?: number }) {
  const mishaps: Mishap[] = ["down", "timeout", "timeout", "decline"];
  if (kind.transaction !== "none") mishaps.push("conflict", "refused commit");
  // A ledger outside the transaction can't know what became of such a commit.
  if (kind.transaction === "joined") mishaps.push("lost commit", "lost reply");

  for (let seed = 1; seed <= seeds; seed++) {
    it(`matches committed writes and the bank's effects one to one, with seed ${seed}`, async () => {
      const random = seeded(seed);
      const world = await billing(kind, { retry: { attempts: 2, delayMs: 1 } });
      const { call, bank } = world;
      type Request = [name: string, args: Record<string, unknown>, who: string];
      const unanswered = new Set<Request>();
      const failed: Request[] = [];
      const keyed: string[] = [];

      async function send(request: Request) {
        unanswered.add(request);
        try {
          await call(...request);
        } catch (error) {
          if (!ChatKitError.is(error)) throw error;
          if (error.code !== "ILLEGAL_TRANSITION") return void failed.push(request);
        }
        unanswered.delete(request);
      }

      function newRequest(): Request {
        const cents = random.pick([10, 10, 20]);
        const [name, args] = random.pick([
          ["invoice_pay", ONE],
          ["account_withdraw", { ...ONE, cents }],
          ["account_buy", ONE],
          ["account_renew", ONE],
          ["donate", { cents }],
          ...kind.transaction === "none"
            ? []
            : [["account_checkout", { ...ONE, insured: random.chance(0.5) }], ["refund", {
              cents,
              times: random.pick([1, 2]),
            }]],
        ]);
        const who = random.pick(["ada", "bob"]);
        // With no record and no key, nothing says that a call is a retry.
        if (name !== "donate" && random.chance(0.5)) return [name, args, who];
        const idempotency_key = `key-${keyed.length}-${random.int(1e9)}`;
        if (name !== "invoice_pay") keyed.push(idempotency_key);
        return [name, { ...args, idempotency_key }, who];
      }

      const edit = () =>
        send([random.pick(["invoice_comment", "invoice_reopen", "account_edit"]), ONE, "eve"]);
      const retry = () => send(failed.splice(random.int(failed.length), 1)[0] ?? newRequest());
      const act = () =>
        random.pick([
          () => send(newRequest()),
          () => send(newRequest()),
          retry,
          edit,
          edit,
          world.runTimers,
        ])();

      async function unbooked(what: string) {
        const booked = (await world.book()).map(({ key }) => key);
        return [...bank.effects].find(([key, effect]) => effect === what && !booked.includes(key))?.[0];
      }

      /** The bank's webhook reports a payment that the invoice does not show. It is then billed or made anew. */
      async function settle() {
        world.mishaps[0] = "timeout";
        await send(["invoice_pay", ONE, "ada"]);
        const reference = await unbooked("invoice_pay 1");
        if (reference) await call("invoice_settle", { ...ONE, reference });
        if (random.chance(0.7)) return await send(["invoice_reopen", ONE, "eve"]);
        await call("invoice_remove", ONE);
        await call("invoice_create", { number: "1" });
      }

      for (let step = 0; step < steps; step++) {
        world.mishaps = random.times(4, () => random.chance(0.5) ? random.pick(mishaps) : undefined);
        if (random.chance(0.1)) {
          world.mishaps = ["kill"];
          await world.survive(act());
        } else if (random.chance(0.15)) await settle();
        else await Promise.all(random.times(1 + random.int(3), act));
      }

      // A key that was declined before is declined once more. A person retries what a timer has left undone.
      world.mishaps = [];
      for (const _ of [1, 2, 3]) for (const request of [...unanswered]) await send(request);
      for (const name of ["invoice_pay", "account_renew"]) {
        if (await unbooked(`${name} 1`)) await call(name, ONE);
      }

      const book = await world.book();
      expect([...unanswered]).toEqual([]);
      expect(book.map(({ key, what }) => `${what}: ${key}`).sort())
        .toEqual([...bank.effects].map(([key, what]) => `${what}: ${key}`).sort());
      const madeBy = book.flatMap(({ idempotencyKey }) => idempotencyKey ?? []);
      expect(madeBy).toEqual([...new Set(madeBy)]);
      expect(book.length).toBeGreaterThanOrEqual(Math.max(keyed.length, 1));
    });
  }
}
