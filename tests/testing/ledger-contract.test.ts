import { type Acquisition, type Ledger, memoryLedger } from "@afford/chat-kit";
import { ledgerContract } from "@afford/chat-kit/testing";
import { describe, expect, it } from "#testing";

/** Mistakes that a ledger's author might make, each with the words that must tell of it. */
const FLAWS = {
  "reads, then writes": /number of winners/,
  "takes over an expired entry in two steps": /number of winners/,
  "drops a name's prefix": /acquire of a new entry/,
  "cuts names short": /acquire of a new entry/,
  "never releases": /one who has released/,
  "releases for anyone": /after a stranger's release/,
  "renews for anyone": /renew by a stranger/,
  "completes for anyone": /complete by a stranger/,
  "keeps the holder of an answer": /one who has completed/,
  "deletes, then stores the answer": /acquire during complete/,
  "cuts answers short": /acquire of an answered key/,
  "parses answers": /acquire of an answered key/,
  "never ends a hold": /number of winners/,
  "renews for ever": /a lease after the last renewal/,
  "renews without extending": /within a lease of a renewal/,
  "ends a hold early": /within a lease of the grant/,
  "extends a hold when asked for it": /number of winners/,
  "keeps an answer for a lease": /an answer older than a lease/,
  "keeps an answer for ever": /acquire of an expired answer/,
  "leaves an old answer in a new hold": /taken again/,
  "lowers a counter": /the counters/,
  "raises a counter in two steps": /a counter that many raised at once/,
  "reads only the counters that it has": /never raised/,
};
type Flaw = keyof typeof FLAWS;

function ledgerThat(flaw: Flaw | "is sound", leaseMs: number): Ledger {
  const entries = new Map<string, { holder?: string; answer?: string; expires: number }>();
  const counters = new Map<string, number>();
  const slot = (name: string) =>
    flaw === "drops a name's prefix"
      ? name.slice(-64)
      : flaw === "cuts names short"
      ? name.slice(0, 64)
      : name;
  const after = (ms: number) => performance.now() + ms;
  function live(name: string) {
    const entry = entries.get(slot(name));
    return entry && entry.expires > performance.now() ? entry : undefined;
  }
  const held = (name: string, holder: string, lax: Flaw) =>
    flaw === lax || live(name)?.holder === holder ? live(name) : undefined;

  return {
    leaseMs,
    async acquire(name, holder): Promise<Acquisition> {
      const [entry, old] = [live(name), entries.get(slot(name))];
      if (entry?.answer !== undefined) return { status: "answered", answer: entry.answer };
      if (entry && flaw === "extends a hold when asked for it") entry.expires = after(leaseMs);
      if (entry) return { status: "held" };
      if (flaw === (old ? "takes over an expired entry in two steps" : "reads, then writes")) await null;
      const ms = flaw === "never ends a hold"
        ? Infinity
        : flaw === "ends a hold early"
        ? leaseMs / 2
        : leaseMs;
      const answer = flaw === "leaves an old answer in a new hold" ? old?.answer : undefined;
      entries.set(slot(name), { holder, answer, expires: after(ms) });
      return { status: "acquired" };
    },
    renew(name, holder) {
      const entry = held(name, holder, "renews for anyone");
      if (entry && flaw !== "renews without extending" && flaw !== "never ends a hold") {
        entry.expires = after(flaw === "renews for ever" ? Infinity : leaseMs);
      }
      return entry !== undefined;
    },
    release(name, holder) {
      if (flaw !== "never releases" && held(name, holder, "releases for anyone")) entries.delete(slot(name));
    },
    async complete(name, holder, answer, ttlMs) {
      if (!held(name, holder, "completes for anyone")) return false;
      if (flaw === "deletes, then stores the answer") await entries.delete(slot(name));
      if (flaw === "cuts answers short") answer = answer.slice(0, 65_535);
      if (flaw === "parses answers") answer = JSON.stringify(JSON.parse(answer));
      if (flaw === "keeps an answer for a lease") ttlMs = leaseMs;
      if (flaw === "keeps an answer for ever") ttlMs = Infinity;
      const kept = flaw === "keeps the holder of an answer" ? holder : undefined;
      entries.set(slot(name), { holder: kept, answer, expires: after(ttlMs) });
      return true;
    },
    readCounters: (names) =>
      names.filter((name) => flaw !== "reads only the counters that it has" || counters.has(name))
        .map((name) => counters.get(name) ?? 0),
    async raiseCounters(raised) {
      for (const { name, value } of raised) {
        const old = flaw === "lowers a counter" ? 0 : counters.get(name) ?? 0;
        if (flaw === "raises a counter in two steps") await null;
        counters.set(name, Math.max(old, value));
      }
    },
  };
}

async function failuresOf(flaw: Flaw | "is sound") {
  const cases = ledgerContract(({ leaseMs }) => ledgerThat(flaw, leaseMs));
  const messages = await Promise.all(cases.map(({ run }) => run().then(() => "", (error) => error.message)));
  return messages.filter(Boolean).join("\n");
}

describe("the memory ledger", () => {
  for (const { name, run } of ledgerContract(() => memoryLedger())) it(name, run);
});

describe("the ledger contract", () => {
  // The cases mostly sleep, so all ledgers are judged at once.
  let verdicts: Record<string, Promise<string>> | undefined;
  const verdictOn = (flaw: string) =>
    (verdicts ??= Object.fromEntries(
      ["is sound", ...Object.keys(FLAWS)].map((each) => [each, failuresOf(each as Flaw)]),
    ))[flaw];

  it("passes a sound ledger that forgets an entry the moment it expires", async () => {
    expect(await verdictOn("is sound")).toBe("");
    await Promise.all(Object.values(verdicts!));
  });

  for (const [flaw, words] of Object.entries(FLAWS)) {
    it(`catches a ledger that ${flaw}`, async () => expect(await verdictOn(flaw)).toMatch(words));
  }

  it("does not blame a sound ledger for a stall longer than its lease", async () => {
    const stalling = ledgerContract(({ leaseMs }) => {
      const ledger = ledgerThat("is sound", leaseMs);
      const stall = () => new Promise((resolve) => setTimeout(resolve, leaseMs === 200 ? 250 : 0));
      return { ...ledger, renew: (name, holder) => stall().then(() => ledger.renew(name, holder)) };
    });
    const outcomes = await Promise.allSettled(stalling.map(({ run }) => run()));
    expect(outcomes.filter(({ status }) => status === "rejected")).toEqual([]);
  });
});
