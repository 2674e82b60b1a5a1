import { sleep } from "../base/timers.ts";
import type { Acquisition, Ledger } from "../core/storage/ledger.ts";
import { LONG_MS, mayHaveExpired, type TimedOutcome, withinOneLease } from "./contract-timing.ts";
import { expectEqual, expectNotHolder, newKey, raceForEntry } from "./ledger-checks.ts";

const ACQUIRED: Acquisition = { status: "acquired" };
const HELD: Acquisition = { status: "held" };
const ANSWER = '{"paid":true}';
const ANSWERED: Acquisition = { status: "answered", answer: ANSWER };

/** The cases that don't depend on time. */
export const UNTIMED_CASES: Record<string, (ledger: Ledger, key: string) => Promise<void>> = {
  async "grants each entry to one holder, apart from all others"(ledger, key) {
    const names = [key, key.replace("key:", "lock:"), key.slice(0, -1) + (key.endsWith("0") ? "1" : "0")];
    for (const name of names) {
      expectEqual("acquire of a new entry", await ledger.acquire(name, "a"), ACQUIRED);
    }
    for (const name of names) expectEqual("acquire of a held entry", await ledger.acquire(name, "b"), HELD);
    await ledger.release(key, "a");
    expectEqual("acquire of another entry than was released", await ledger.acquire(names[1], "b"), HELD);
  },
  async "grants an entry to one of many who ask at once"(ledger) {
    // One race often misses a narrow gap, and the first is run on cold connections.
    for (let round = 0; round < 25; round++) await raceForEntry(ledger, newKey());
  },
  async "frees an entry that its holder releases"(ledger, key) {
    await ledger.acquire(key, "a");
    expectEqual("renew by the holder", await ledger.renew(key, "a"), true);
    await ledger.release(key, "a");
    await expectNotHolder(ledger, key, "a", "one who has released");
    expectEqual("acquire after a release", await ledger.acquire(key, "b"), ACQUIRED);
  },
  async "lets nobody but the holder renew, release or complete"(ledger, key) {
    await ledger.acquire(key, "a");
    await ledger.acquire(key, "b");
    await expectNotHolder(ledger, key, "b", "a stranger");
    expectEqual("acquire after a stranger's release", await ledger.acquire(key, "c"), HELD);
    expectEqual("renew by the holder", await ledger.renew(key, "a"), true);
  },
  async "gives an answer back exactly, as often as it is asked"(ledger, key) {
    const answer = `{"z": 1.0, "a": ${JSON.stringify(`'"\\ $1 ? \0 é 支払 💸 ${"x".repeat(1 << 20)}`)}}`;
    await ledger.acquire(key, "a");
    expectEqual("complete by the holder", await ledger.complete(key, "a", answer, LONG_MS), true);
    for (const holder of ["b", "c"]) {
      expectEqual("acquire of an answered key", await ledger.acquire(key, holder), {
        status: "answered",
        answer,
      });
    }
  },
  async "keeps an answer even from the holder who gave it"(ledger, key) {
    await ledger.acquire(key, "a");
    await ledger.complete(key, "a", ANSWER, LONG_MS);
    await expectNotHolder(ledger, key, "a", "one who has completed");
    expectEqual("acquire of an answered key", await ledger.acquire(key, "b"), ANSWERED);
  },
  async "never shows a key as free while it is being answered"(ledger, key) {
    await ledger.acquire(key, "a");
    let completing = true;
    async function poll(holder: string): Promise<void> {
      for (let polls = 0; completing && polls < 100; polls++) {
        const found = await ledger.acquire(key, holder);
        if (found.status !== "held") expectEqual("acquire during complete", found, ANSWERED);
      }
    }
    const complete = async (): Promise<boolean> => await ledger.complete(key, "a", ANSWER, LONG_MS);
    await Promise.all([poll("b"), complete().finally(() => completing = false), poll("c"), poll("d")]);
  },
  async "keeps each counter at the highest value that it was raised to"(ledger, key) {
    const names = [key.slice(4), `${key.slice(4)}:pay_1:`, `${key.slice(4)}:${"f".repeat(190)}`];
    expectEqual("the counters that were never raised", await ledger.readCounters(names), [0, 0, 0]);
    await ledger.raiseCounters([{ name: names[2], value: 10 }, { name: names[0], value: 2 }]);
    // The kit repeats a call that is slow, so one may arrive after a later one.
    await ledger.raiseCounters([{ name: names[2], value: 9 }]);
    expectEqual("the counters", await ledger.readCounters(names), [2, 0, 10]);
    const values = Array.from({ length: 20 }, (_, index) => 20 - index);
    await Promise.all(values.map((value) => ledger.raiseCounters([{ name: names[1], value }])));
    expectEqual("a counter that many raised at once", await ledger.readCounters([names[1]]), [20]);
  },
};

/** The cases about time. `span` is the ledger's lease, or the lease that was asked for if its own is `Infinity`. */
export const TIMED_CASES: Record<
  string,
  (ledger: Ledger, key: string, span: number) => Promise<TimedOutcome>
> = {
  async "keeps a hold for a whole lease, and for another from each renewal"(ledger, key, span) {
    let since = performance.now();
    await ledger.acquire(key, "a");
    for (let round = 0; round < 2; round++) {
      await sleep(span * 0.6);
      const found = await ledger.acquire(key, "b");
      const asked = performance.now();
      const renewed = await ledger.renew(key, "a");
      if (mayHaveExpired(span, since)) return "too slow";
      expectEqual(`acquire within a lease of ${round ? "a renewal" : "the grant"}`, found, HELD);
      expectEqual("renew within a lease", renewed, true);
      since = asked;
    }
  },
  async "passes on a hold that is not renewed, and shuts its old holder out"(ledger, key, span) {
    if (ledger.leaseMs === Infinity) return;
    const renewed = newKey();
    const asked = performance.now();
    for (const name of [key, renewed]) await ledger.acquire(name, "a");
    await ledger.renew(renewed, "a");
    const granted = performance.now();
    await sleep(span * 0.5);
    // A waiter's poll must not keep a dead holder's entry alive.
    const polled = performance.now();
    const early = await ledger.acquire(key, "b");
    if (mayHaveExpired(span, asked)) return "too slow";
    expectEqual("acquire within a lease of the grant", early, HELD);
    await sleep(Math.max(granted + span * 1.15 - performance.now(), 0));
    if (mayHaveExpired(span, polled)) return "too slow";

    return await withinOneLease(span, async () => {
      const winner = await raceForEntry(ledger, key);
      await expectNotHolder(ledger, key, "a", "a holder who was succeeded");
      expectEqual("renew by the successor", await ledger.renew(key, winner), true);
      expectEqual("acquire a lease after the last renewal", await ledger.acquire(renewed, "b"), ACQUIRED);
    });
  },
  async "keeps an answer for its own lifetime, and then frees the key"(ledger, key, span) {
    const lasting = newKey();
    for (const name of [key, lasting]) await ledger.acquire(name, "a");
    const stored = [
      await ledger.complete(key, "a", ANSWER, span),
      await ledger.complete(lasting, "a", ANSWER, LONG_MS + span),
    ];
    if (stored.includes(false)) return "too slow";
    // The kit's last renewal can arrive after its answer.
    await ledger.renew(lasting, "a");
    await sleep(span * 1.25);
    expectEqual("acquire of an answer older than a lease", await ledger.acquire(lasting, "b"), ANSWERED);
    return await withinOneLease(span, async () => {
      expectEqual("acquire of an expired answer", await ledger.acquire(key, "b"), ACQUIRED);
      expectEqual("acquire of a key that was taken again", await ledger.acquire(key, "c"), HELD);
    });
  },
};
