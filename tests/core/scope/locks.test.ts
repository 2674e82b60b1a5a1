import { describe, expect, it } from "#testing";
import { type Ledger, memoryLedger } from "@afford/chat-kit";
import { ADA, count, invoices, newWorld, SECRET } from "../../fixtures/invoices.ts";
import { gate, refusal } from "../../support/promises.ts";
import { direct, SURFACES } from "../../support/surfaces.ts";

/** A kit in which a `note` on i2 has begun, and holds the lock until the test lets it go. */
async function held(options = {}, signal?: AbortSignal) {
  const made = invoices(options);
  const [entered, release] = [gate<AbortSignal>(), gate()];
  made.world.during = ({ signal }) => (entered.open(signal), release.opened);
  const holder = made.kit.call("invoice_note", { id: "i2" }, ADA, { signal });
  return { ...made, holder, signal: await entered.opened, release: release.open };
}

describe("a record's lock", () => {
  it("lets one of 200 racing calls over MCP, HTTP and in-process execute, and settles once", async () => {
    const { kit, world } = invoices();
    world.during = () => new Promise((resolve) => setTimeout(resolve, 20));
    const remotes = ["MCP on Express, legacy client", "MCP on Express, modern client", "HTTP"];
    for (const names of [remotes, [...remotes, "in-process"]]) {
      Object.assign(world, newWorld());
      const surfaces = await Promise.all(names.map((name) => SURFACES[name](kit)));
      const answers = await Promise.all(
        Array.from(
          { length: 200 },
          (_, n) => surfaces[n % names.length].call("invoice_pay", { id: "i2" }, "ada"),
        ),
      ).finally(() => Promise.all(surfaces.map((surface) => surface.close())));

      expect(answers.filter(({ body }) => body.state === "paid")).toHaveLength(1);
      expect(answers.filter(({ body }) => body.error?.details.from === "paid")).toHaveLength(199);
      expect([count(world, "assert"), count(world, "execute"), count(world, "settle")]).toEqual([1, 1, 1]);
    }
  });

  it("refuses the second of a doubled click on a move from a state to itself", async () => {
    const { kit } = invoices();
    const [note] = (await kit.call("invoice_get", { id: "i2" }, ADA)).allowed_next_actions;
    const clicks = await Promise.all([1, 2].map(() => direct(kit).call(note.capability, note.args, "ada")));
    expect(clicks.map(({ body }) => body.version ?? body.error.code)).toEqual([2, "CONFLICT"]);
    expect(clicks[1].body.error.allowed_next_actions[0].args.if_version).toBe(2);
    expect((await kit.call("invoice_note", { id: "i2", if_version: "2" }, ADA)).version).toBe(3);
  });

  it("keeps no read, and no other record, waiting", async () => {
    const { kit, holder, release } = await held();
    expect((await kit.call("invoice_status", { id: "i2" }, ADA)).version).toBe(1);
    expect((await kit.call("invoice_send", { id: "i1" }, ADA)).state).toBe("sent");
    release();
    await holder;
  });

  it("tells a caller who can't see the record nothing of its being busy", async () => {
    const { kit, holder, release } = await held();
    expect((await refusal(kit.call("invoice_pay", { id: "i2" }, { token: "stranger" }))).code).toBe(
      "NOT_FOUND",
    );
    release();
    await holder;
  });

  it("ends a long wait in CONFLICT, whichever way the id is spelt, and is free afterwards", async () => {
    const { kit, holder, release } = await held({ lockTimeoutMs: 20 });
    for (const id of ["i2", "I2"]) {
      expect(await refusal(kit.call("invoice_pay", { id }, ADA))).toMatchObject({
        code: "CONFLICT",
        kind: "busy",
      });
    }
    release();
    await holder;
    expect(await kit.call("invoice_pay", { id: "I2" }, ADA)).toMatchObject({ id: "i2", state: "paid" });
  });

  it("ends a transition that calls one on its own record in CONFLICT", async () => {
    const { kit, world } = invoices({ lockTimeoutMs: 20 });
    world.during = () => kit.call("invoice_pay", { id: "i2" }, ADA);
    expect((await refusal(kit.call("invoice_note", { id: "i2" }, ADA))).code).toBe("CONFLICT");
    expect(count(world, "execute")).toBe(0);
  });

  it("is held until settle has finished", async () => {
    const [settling, settled] = [gate(), gate()];
    const entitlement = {
      assert: () => ({ ok: true as const }),
      settle: () => (settling.open(), settled.opened),
    };
    const { kit } = invoices({ entitlement, lockTimeoutMs: 20 });
    const first = kit.call("invoice_note", { id: "i2" }, ADA);
    await settling.opened;
    expect((await refusal(kit.call("invoice_pay", { id: "i2" }, ADA))).kind).toBe("busy");
    settled.open();
    await first;
  });
});

describe("a caller's abort", () => {
  it("ends a call that is waiting, with nothing done", async () => {
    const { kit, world, holder, release } = await held();
    const controller = new AbortController();
    const waiter = refusal(kit.call("invoice_pay", { id: "i2" }, ADA, { signal: controller.signal }));
    setTimeout(() => controller.abort(), 5);
    expect(await waiter).toMatchObject({ code: "UNAVAILABLE", kind: "aborted" });
    release();
    await holder;
    expect([world.rows.get("i2")!.state, count(world, "assert")]).toEqual(["sent", 1]);
  });

  it("settles a grant as not applied when it comes just before execute", async () => {
    const controller = new AbortController();
    const outcomes: unknown[] = [];
    const { kit, world } = invoices({
      entitlement: {
        assert: () => (controller.abort(), { ok: true }),
        settle: (_, outcome) => outcomes.push(outcome),
      },
    });
    expect((await refusal(kit.call("invoice_pay", { id: "i2" }, ADA, { signal: controller.signal }))).kind)
      .toBe("aborted");
    expect([count(world, "execute"), outcomes]).toEqual([0, [{ success: false, applied: false }]]);
  });

  it("only tells execute once that has begun: the lock is held, and the charge settled", async () => {
    const controller = new AbortController();
    const { kit, world, holder, signal, release } = await held({ lockTimeoutMs: 20 }, controller.signal);
    controller.abort();
    expect(signal.aborted).toBe(true);
    expect((await refusal(kit.call("invoice_pay", { id: "i2" }, ADA))).kind).toBe("busy");
    release();
    expect((await holder).version).toBe(2);
    expect(world.log.at(-1)).toBe("settle true true");
  });
});

describe("a ledger that fails", () => {
  const failing = (overrides: Partial<Ledger>) => invoices({ ledger: { ...memoryLedger(), ...overrides } });
  const down = () => Promise.reject(new Error(SECRET));

  const silent = () => gate<never>().opened;
  // Nothing else keeps this process alive, so it would exit in the middle of the call.
  const stalled = () => (Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 25), silent());

  const faults = { "is down": down, "never answers": silent, "stalls the process past a lease": stalled };
  for (const [how, acquire] of Object.entries(faults)) {
    it(`fails writes as UNAVAILABLE before execute, and no read, when it ${how}`, async () => {
      const { kit, world, errors } = failing({ acquire, leaseMs: 20 });
      const error = await refusal(kit.call("invoice_pay", { id: "i2" }, ADA));
      expect([error.code, world.log, errors[0].where.step]).toEqual(["UNAVAILABLE", [], "ledger"]);
      expect(JSON.stringify(error)).not.toContain(SECRET);
      expect((await kit.call("invoice_get", { id: "i2" }, ADA, { idempotencyKey: "k" })).state).toBe("sent");
    });
  }

  it("fails no write that has been made", async () => {
    const { kit, errors } = failing({ release: down, complete: down });
    expect((await kit.call("invoice_pay", { id: "i2" }, ADA, { idempotencyKey: "k" })).state).toBe("paid");
    expect(errors.map(({ where }) => where.step)).toEqual(["ledger", "ledger"]);
  });

  it("keeps an answer through one broken connection", async () => {
    const ledger = memoryLedger();
    let tries = 0;
    const { kit, errors } = invoices({
      ledger: { ...ledger, complete: (...args) => tries++ ? ledger.complete(...args) : down() },
    });
    const note = () => kit.call("invoice_note", { id: "i2" }, ADA, { idempotencyKey: "k" });
    await note();
    expect([(await note()).replayed, errors]).toEqual([true, []]);
  });

  it("lets go of a lock that it granted in a reply that was lost", async () => {
    const ledger = memoryLedger();
    let tries = 0;
    const acquire = (name: string, holder: string) => {
      const found = ledger.acquire(name, holder);
      return tries++ ? found : down();
    };
    const { kit } = invoices({ ledger: { ...ledger, acquire }, lockTimeoutMs: 2000 });
    expect((await refusal(kit.call("invoice_pay", { id: "i2" }, ADA))).code).toBe("UNAVAILABLE");
    expect((await kit.call("invoice_pay", { id: "i2" }, ADA)).state).toBe("paid");
  });

  it("keeps no caller who aborts waiting for it", async () => {
    const controller = new AbortController();
    const acquire = () => (setTimeout(() => controller.abort()), gate<never>().opened);
    const call = failing({ acquire }).kit.call("invoice_pay", { id: "i2" }, ADA, {
      signal: controller.signal,
    });
    expect((await refusal(call)).kind).toBe("aborted");
  });

  for (const [how, renew] of [["refuses", () => false], ["can't make", down]] as const) {
    it(`aborts execute's signal when it ${how} a renewal`, async () => {
      const { kit, world } = failing({ renew, leaseMs: 300 });
      world.during = ({ signal }) => new Promise((_, reject) => signal.onabort = () => reject(signal.reason));
      expect((await refusal(kit.call("invoice_pay", { id: "i2" }, ADA))).kind).toBe("lease_lost");
    });
  }
});
