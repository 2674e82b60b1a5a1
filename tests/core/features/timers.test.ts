import { memoryScheduler, startWorker, wake } from "@afford/chat-kit";
import { runTimers } from "@afford/chat-kit/testing";
import { describe, expect, it } from "#testing";
import { z } from "zod";
import { bookings, failing, MINUTE, undoing } from "../../fixtures/bookings.ts";
import { inVirtualTime, sleep } from "../../support/clock.ts";
import { expiringLedger } from "../../support/faulty-ledger.ts";
import { refusal } from "../../support/promises.ts";

const DAY = 24 * 60 * MINUTE;
const B1 = { resource: "booking", id: "b1", tenant: "acme" };
const keysOf = ({ attempts }, name: string) =>
  attempts.filter(({ move }) => move === name).map(({ effectKey }) => effectKey);

/** Runs a test on the virtual clock, beside a worker. */
function withWorker(setup, test) {
  return inVirtualTime(async () => {
    const made = bookings(setup);
    const worker = await startWorker(made.kit);
    await test({ ...made, worker }).finally(worker.stop);
  });
}

/** A scheduler in memory that counts its wake-ups, and whose `write` a test can break. */
function watched() {
  const inner = memoryScheduler();
  const spy = { ids: new Set(), onWrite: () => {} };
  const write = (changes) => (spy.onWrite(), inner.write(changes));
  const add = (wakeUps) => (wakeUps.forEach(({ id }) => spy.ids.add(id)), inner.add(wakeUps));
  return { spy, scheduler: { ...inner, write, add } };
}

describe("a move that is due", () => {
  it("is made at its time and not before, by `system`, and nothing starts by itself", () =>
    inVirtualTime(async () => {
      const { kit, call, world, state } = bookings();
      await call("create", { expires: Date.now() + MINUTE });
      await sleep(2 * MINUTE);
      expect(state()).toBe("held");
      const expires = Date.now() + 10_000;
      await call("edit", { expires });
      const worker = await startWorker(kit);
      await sleep(MINUTE).then(worker.stop);
      expect(world.attempts.at(-1).at - expires).toBeLessThanOrEqual(200);
      expect(world.attempts.at(-1).at).toBeGreaterThanOrEqual(expires);
      expect(world.events.filter(({ surface }) => surface === "timer")).toMatchObject([
        { capability: "booking_expire", caller: "system", outcome: "ok", id: "b1" },
      ]);
    }));

  it("follows an edit to an earlier time, a later one or none, and waits for 60 days", async () => {
    const { kit, call, world } = bookings();
    const inDays = (days) => days && Date.now() + days * DAY;
    for (const [id, days] of Object.entries({ earlier: 1, later: 60, never: null })) {
      await call("create", { id, expires: inDays(30) });
      await call("edit", { id, expires: inDays(days) });
    }
    const expired = async (
      days,
    ) => (await runTimers(kit, { aheadMs: days * DAY }),
      world.made.splice(0).filter((one) => /^expire/.test(one)));
    expect([await expired(2), await expired(59), await expired(61)]).toEqual([["expire acme/earlier"], [], [
      "expire acme/later",
    ]]);
    expect(world.errors).toEqual([]);
  });

  it("takes a time as programs and databases write it, and reports one that is ambiguous", async () => {
    const time = Date.UTC(2100, 0, 2);
    const clean = [
      new Date(time),
      time,
      BigInt(time),
      String(time),
      "2100-01-02",
      "2100-01-02T00:00:00.000Z",
      "2100-01-02 02:00:00+02",
      "2100-01-01T18:30-05:30",
    ];
    for (
      const due of [
        ...clean,
        "2100-01-02 00:00:00",
        "tomorrow",
        time / 1000,
        NaN,
        true,
        Promise.resolve(time),
      ]
    ) {
      const { kit, call, world, state } = bookings({ moves: { expire: { due: () => due } } });
      const times: number[] = [];
      world.hooks.expire = ({ now }) => void times.push(now.getTime());
      await call("create");
      await runTimers(kit, { aheadMs: time });
      if (clean.includes(due)) expect([due, times, world.errors]).toEqual([due, [time], []]);
      else {expect([state(), world.errors[0]]).toEqual([
          "held",
          expect.stringMatching(/^timer: `due` returned/),
        ]);}
    }
  });

  it("obeys `when` and `guard`, and no policy, visibility, scope, question, key or entitlement", async () => {
    let isOpen = true;
    const { kit, call, world, state } = bookings({
      resource: { policy: ({ name }) => name !== "expire" },
      moves: {
        expire: {
          when: ({ view }) => view.note !== "keep",
          guard: () => isOpen || { reason: "Not today" },
          confirm: "Sure?",
          scopes: ["admin"],
          idempotencyKey: "required",
        },
      },
      options: {
        visible: (_, { id }) => id !== "system",
        entitlement: { assert: ({ principal }) => ({ ok: principal.id !== "system" }) },
      },
    });
    await call("create", { expires: 1, note: "keep" });
    expect(await runTimers(kit)).toBe(0);
    isOpen = false;
    await call("edit", { note: "go" });
    expect([await runTimers(kit), world.errors]).toEqual([0, ["guard: Not today"]]);
    isOpen = true;
    expect([await runTimers(kit, { aheadMs: 2000 }), state()]).toEqual([1, "expired"]);
  });

  it("races a caller's move to exactly one of the two, and a busy lock is no attempt", () =>
    withWorker(
      { moves: { expire: { retry: { attempts: 1 } } }, options: { lockTimeoutMs: 100 } },
      async ({ call, world }) => {
        await call("create", { expires: Date.now() + 1000 });
        await call("create", { id: "b2", expires: Date.now() + 1000 });
        world.hooks.pay = ({ id }) => sleep(5000).then(id === "b2" ? failing() : undefined);
        await Promise.allSettled([call("pay"), call("pay", { id: "b2" })]);
        await sleep(2000);
        expect(world.made.sort()).toEqual(["expire acme/b2", "pay acme/b1", "send acme/b1"]);
      },
    ));

  it("keeps to its own tenant, and refuses a `system` of another", async () => {
    const { kit, as, call, world } = bookings();
    await call("create", { expires: 1 });
    await as("zen/ada")("create", { expires: Date.now() + DAY });
    await runTimers(kit);
    expect(world.made).toEqual(["expire acme/b1"]);

    const wrong = bookings({ options: { system: () => ({ tenant: "zen", id: "system" }) } });
    await wrong.call("create", { expires: 1 });
    expect([await runTimers(wrong.kit), wrong.world.errors]).toEqual([0, [
      expect.stringContaining("`idScope` is that of the record's `tenant`"),
    ]]);
  });

  it("refuses a `system` of another tenant after `wake` too", async () => {
    const { kit, world } = bookings({
      options: { tenant: ({ tenant }) => tenant, system: () => ({ tenant: "zen", id: "system" }) },
    });
    world.rows.set("zen/b1", { state: "held", view: { expires: 1 } });
    await wake(kit, B1);
    expect([await runTimers(kit), world.made]).toEqual([0, []]);
    expect(world.errors[0]).toContain("`idScope` is that of the record's `tenant`");
  });

  it("carries the kit's `tenant` from one timer to the next", async () => {
    const asked: unknown[] = [];
    const { kit, call } = bookings({
      moves: { pay: { due: "now" } },
      options: {
        tenant: ({ id, tenant }) => id === "system" ? undefined : `org-${tenant}`,
        system: (about) => Promise.resolve((asked.push(about), { tenant: "acme", id: "system" })),
      },
    });
    await call("create");
    expect(await runTimers(kit)).toBe(2);
    expect(asked).toEqual(Array(2).fill({ ...B1, tenant: "org-acme", ctx: {} }));
  });

  it("with no `to` repeats only for a later time, whatever is edited", async () => {
    const { kit, call, world } = bookings();
    const start = Date.now();
    world.hooks.remind = ({ current: { view } }) => ({
      view: { remind: Math.min(view.remind + DAY, start + 2 * DAY) },
    });
    await call("create", { remind: start });
    expect(await runTimers(kit, { aheadMs: 9 * DAY })).toBe(3);
    await call("edit", { note: "unrelated" });
    await wake(kit, B1);
    expect(await runTimers(kit, { aheadMs: 9 * DAY })).toBe(0);
    await call("edit", { remind: start + 3 * DAY });
    expect([await runTimers(kit, { aheadMs: 9 * DAY }), new Set(keysOf(world, "remind")).size]).toEqual([
      1,
      4,
    ]);
  });

  it("is not made again by the kit after a person has made it", async () => {
    const { kit, call } = bookings();
    await call("create", { remind: 1 });
    await call("remind");
    expect(await runTimers(kit)).toBe(0);
  });

  it("takes a long job in short steps, between which it can be cancelled", () =>
    withWorker(
      { moves: { send: { to: ["sending", "sent"], due: () => 0 } } },
      async ({ call, world, state }) => {
        world.hooks.send = () =>
          sleep(1000).then(() => ({ state: "sending", view: { note: String(Date.now()) } }));
        await call("create").then(() => call("pay"));
        await sleep(3500).then(() => call("cancel")).then(() => sleep(5000));
        expect([state(), new Set(keysOf(world, "send")).size, world.errors]).toEqual(["cancelled", 4, []]);
      },
    ));

  it("has one timer however often its record is edited", async () => {
    const { spy, scheduler } = watched();
    const joined = { ...scheduler, within: () => scheduler };
    const { call, world } = bookings({
      options: { scheduler: joined, transaction: undoing(() => world.rows, {}) },
    });
    await call("create", { expires: Date.now() + DAY });
    for (let count = 0; count < 20; count++) await call("edit", { note: String(count) });
    expect(spy.ids.size).toBe(1);
  });

  it("is scheduled by `wake` for a record that was written around the kit", async () => {
    const { kit, world } = bookings();
    world.rows.set("acme/b1", { state: "held", view: { expires: Date.now() + DAY } });
    await wake({ ...kit }, B1);
    expect([await runTimers(kit), await runTimers(kit, { aheadMs: 2 * DAY })]).toEqual([0, 1]);
    await expect(wake(kit, { ...B1, tenant: undefined })).rejects.toThrow("give its `tenant`");
    await expect(wake(kit, { ...B1, resource: "bookings" })).rejects.toThrow("resources are booking");
  });

  it("is parked when its record or its `due` is gone, with a report, unless the record was removed", async () => {
    const scheduler = memoryScheduler();
    const parkedIn = ({ errors }) => errors.filter((error) => error.startsWith("timer: Parked"));
    const { kit, call, world } = bookings({ options: { scheduler } });
    for (const id of ["removed", "lost"]) await call("create", { id, expires: Date.now() + DAY });
    await runTimers(kit, { aheadMs: 2 * MINUTE });
    await call("remove", { id: "removed" });
    world.rows.delete("acme/lost");
    await runTimers(kit, { aheadMs: 9 * DAY });
    expect(parkedIn(world)).toEqual([expect.stringContaining('`system` can\'t load booking "lost"')]);

    await call("create", { expires: Date.now() + DAY });
    await runTimers(kit, { aheadMs: 2 * MINUTE });
    const later = bookings({ moves: { expire: { due: undefined } }, options: { scheduler } });
    await runTimers(later.kit, { aheadMs: 9 * DAY });
    expect(parkedIn(later.world)).toEqual([expect.stringContaining("no timed transition booking_expire")]);
  });

  it("is scheduled for the `ids` that `wake` is given, which must be a list", async () => {
    const { kit, world } = bookings();
    const ids = Array.from({ length: 200 }, (_, index) => `b${index}`);
    for (const id of ids) world.rows.set(`acme/${id}`, { state: "held", view: { expires: 1 } });
    await wake(kit, { ...B1, id: undefined, ids });
    expect(await runTimers(kit)).toBe(200);
    for (const wrong of [{ id: undefined, ids: "b1" }, { ids }]) {
      await expect(wake(kit, { ...B1, ...wrong })).rejects.toThrow("either an `id`, or a list as `ids`");
    }
  });
});

describe("a move that fails", () => {
  it("keeps one effectKey, backs off and ends in `otherwise`, however many wake-ups there are", () =>
    withWorker({}, async ({ kit, call, world, state }) => {
      world.hooks.send = failing();
      await call("create").then(() => call("pay"));
      for (let count = 0; count < 4; count++) {
        await sleep(300).then(() => call("edit", { note: String(count) })).then(() => wake(kit, B1));
      }
      await sleep(MINUTE);
      const times = world.attempts.filter(({ move }) => move === "send").map(({ at }) => at);
      expect(times.map((at) => Math.floor((at - times[0]) / 1000))).toEqual([0, 1, 3]);
      expect([state(), new Set(keysOf(world, "send")).size]).toEqual(["failed", 1]);
      expect(world.errors).toEqual(Array(3).fill("execute: the provider is down"));
    }));

  it("keeps its effectKey until it commits, and has all its attempts in each new round", async () => {
    const { kit, call, world, state } = bookings();
    await call("create");
    for (const [start, failures] of [["pay", 3], ["resend", 2], ["resend", 0]]) {
      world.hooks.send = failing(failures);
      await call(start);
      await runTimers(kit, { aheadMs: MINUTE });
    }
    const keys = keysOf(world, "send");
    expect([state(), keys.map((key) => keys.indexOf(key))]).toEqual(["sent", [0, 0, 0, 0, 0, 0, 6]]);
  });

  it("keeps its effectKey in a new round of a once-only move too, and tells `onError` how far it is", async () => {
    const sites = [];
    const { kit, call, world } = bookings({
      moves: { resend: { from: "failed" } },
      options: { onError: (_, { timer }) => sites.push(timer) },
    });
    await call("create");
    for (const [start, failures] of [["pay", 3], ["resend", 3], ["resend", 1]]) {
      world.hooks.send = failing(failures);
      await call(start).then(() => runTimers(kit, { aheadMs: MINUTE }));
    }
    const keys = keysOf(world, "send");
    expect(keys.map((key) => keys.indexOf(key))).toEqual(Array(8).fill(0));
    expect(sites.slice(0, 4)).toEqual([2, 1, 0, 2].map((attemptsLeft) => ({ ...B1, attemptsLeft })));
  });

  it("has a new effectKey once another transition has reached its `to`, from whichever state", async () => {
    const { kit, call, world } = bookings({ moves: { cancel: { from: ["sending", "failed"], to: "sent" } } });
    world.hooks = { send: failing(3), cancel: () => ({ state: "sent" }) };
    await call("create").then(() => call("pay")).then(() => runTimers(kit, { aheadMs: MINUTE }));
    await call("cancel").then(() => call("resend")).then(() => runTimers(kit));
    const keys = keysOf(world, "send");
    expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 0, 3]);
  });

  it("with no `otherwise` is parked after 25 attempts, until it is due at a later time", async () => {
    const { kit, call, world, state } = bookings();
    world.hooks.expire = failing(25);
    await call("create", { expires: 1 });
    await runTimers(kit, { aheadMs: DAY });
    await call("edit", { note: "unrelated" });
    expect([await runTimers(kit, { aheadMs: DAY }), world.errors.length]).toEqual([0, 26]);
    await call("edit", { expires: 2 });
    expect([await runTimers(kit), state()]).toEqual([1, "expired"]);
  });

  it("makes an `otherwise` that keeps the state once, and gives up on one that fails too", async () => {
    for (const [failures, tries] of [[0, 1], [Infinity, 3]]) {
      const { kit, call, world } = bookings({ moves: { give_up: { to: undefined } } });
      world.hooks = { send: failing(), give_up: () => (failing(failures)(), { state: "sending" }) };
      await call("create").then(() => call("pay")).then(() => runTimers(kit, { aheadMs: DAY }));
      await call("edit").then(() => runTimers(kit, { aheadMs: DAY }));
      expect([keysOf(world, "send").length, keysOf(world, "give_up").length]).toEqual([3, tries]);
    }
  });

  it("uses up no attempt while its record can't be loaded", async () => {
    const { kit, call, world, state } = bookings({ moves: { expire: { retry: { attempts: 1 } } } });
    await call("create", { expires: 1 });
    world.hooks.load = failing(20);
    expect([await runTimers(kit, { aheadMs: DAY }), state(), world.errors.length]).toEqual([
      1,
      "expired",
      20,
    ]);
  });
});

describe("a scheduler that can't join a transaction", () => {
  for (const hasTransaction of [false, true]) {
    const where = hasTransaction ? "with a transaction" : "with no transaction";
    const setUp = () => {
      const { spy, scheduler } = watched();
      const made = bookings({
        options: { scheduler, transaction: hasTransaction ? undoing(() => made.world.rows) : undefined },
      });
      return { ...made, spy };
    };

    it(`loses no timer if it fails just after the write, ${where}`, async () => {
      const { kit, call, world, spy } = setUp();
      // With a transaction, the backups are stored after `execute`, in one write.
      function failAfterBackups() {
        let writesLeft = hasTransaction ? 1 : 0;
        spy.onWrite = () => writesLeft-- > 0 || failing()();
      }
      world.hooks = { create: failAfterBackups, pay: failAfterBackups };
      for (const [name, args] of [["create", { id: "b2", expires: 1 }], ["create"], ["pay"]]) {
        await call(name, args);
        spy.onWrite = () => {};
      }
      expect(world.errors).toEqual(Array(3).fill("timer: the provider is down"));
      await runTimers(kit, { aheadMs: 2 * MINUTE });
      expect(world.made.sort()).toEqual(["expire acme/b2", "pay acme/b1", "send acme/b1"]);
    });

    it(`refuses the write if it is down before, ${where}`, async () => {
      const { call, spy, state } = setUp();
      await call("create");
      spy.onWrite = failing();
      expect([(await refusal(call("pay"))).code, state()]).toEqual(["UNAVAILABLE", "held"]);
    });

    it(`gives the next occurrence a new effectKey, though the end of the last was not stored, ${where}`, async () => {
      const { kit, call, world, spy } = setUp();
      const start = Date.now();
      await call("create", { remind: start });
      world.hooks.remind = ({ current: { view } }) => {
        let writes = hasTransaction ? 0 : 1;
        if (view.remind === start) spy.onWrite = () => ++writes === 2 && failing()();
        return { view: view.remind === start ? { remind: start + DAY } : {} };
      };
      await runTimers(kit, { aheadMs: 2 * DAY });
      expect([keysOf(world, "remind").length, new Set(keysOf(world, "remind")).size]).toEqual([2, 2]);
      expect(world.errors).toEqual(["timer: the provider is down"]);
    });
  }
});

describe("a worker", () => {
  it("names the mistake in a wrong option", async () => {
    const { kit } = bookings();
    await expect(startWorker(kit, { shutdownTimeoutMs: -1 })).rejects.toThrow("`shutdownTimeoutMs` must be");
    await expect(startWorker(kit, { timeoutMs: 1 })).rejects.toThrow("`timeoutMs` is not an option");
  });

  it("makes a move in half of its places at once, keeps their timers, and lets them finish when it stops", () =>
    inVirtualTime(async () => {
      const { kit, call, world } = bookings();
      world.hooks.expire = () => sleep(MINUTE);
      for (const id of "abcde") await call("create", { id, expires: 1 });
      const worker = await startWorker(kit, { concurrency: 4, shutdownTimeoutMs: MINUTE });
      await sleep(1.5 * MINUTE);
      expect([world.attempts.length, world.made.length]).toEqual([4, 2]);
      await worker.stop();
      expect([world.attempts.length, world.made.length, await runTimers(kit), world.errors]).toEqual([
        4,
        4,
        1,
        [],
      ]);
    }));

  it("outlives a scheduler that is down, and takes over the timer of a worker that died", () =>
    inVirtualTime(async () => {
      const inner = memoryScheduler();
      const outage = failing(2);
      const { kit, call, world, state } = bookings({
        options: { scheduler: { ...inner, take: (...args) => (outage(), inner.take(...args)) } },
      });
      await call("create", { expires: 1 });
      await inner.take(100, Infinity, []);
      const worker = await startWorker(kit);
      await sleep(MINUTE).then(worker.stop);
      expect([state(), world.errors]).toEqual(["expired", Array(2).fill("timer: the provider is down")]);
    }));
});

describe("a mistake with timers, history or working states", () => {
  const mistakes = [
    [{ moves: { expire: { due: 5 } } }, 'must be a function, or "now"'],
    [{ moves: { expire: { input: z.object({ why: z.string() }) } } }, 'nobody is there to send "why"'],
    [{ moves: { remind: { due: "now" } } }, "a `to` outside its `from`"],
    [{ moves: { resend: { due: "now" } } }, "lead back to it for ever"],
    [{ moves: { pay: { retry: {} } } }, "add `due`"],
    [{ moves: { send: { retry: { attempts: 0 } } } }, "whole number of `attempts`"],
    [{ moves: { send: { retry: { delay: 5 } } } }, "`delay` is not one of its fields"],
    [
      { moves: { send: { retry: { otherwise: "fail" } } } },
      '"fail", which is not one of the transitions: edit',
    ],
    [{ moves: { send: { retry: { otherwise: "pay" } } } }, 'does not run from "sending"'],
    [{ moves: { cancel: { confirm: "Sure?" } } }, "remove `confirm`"],
    [{ moves: { cancel: { input: z.object({ why: z.string() }) } } }, 'send "why"'],
    [{ moves: { cancel: { to: undefined } } }, "outside the working states"],
    [{ moves: { wait: { title: "Wait", from: "held", execute() {} } } }, "rename yours"],
    [{ resource: { working: { states: ["busy"] } } }, '"busy" is not one of'],
    [{ resource: { history: { caller: true } } }, "did you mean `callers`"],
    [{ resource: { history: false }, moves: { pay: { summary: () => "" } } }, "set `history: true`"],
    [{ moves: { send: { retry: { timeoutMs: 0 } } } }, "a `timeoutMs` above 0"],
    [
      { resource: { renamed: { states: { open: "hold" } } } },
      'maps "open" to "hold", which is not one of held',
    ],
    [
      { resource: { renamed: { states: { sent: "held" } } } },
      '"sent" is in `renamed.states`, and is still declared',
    ],
    [
      { resource: { renamed: { transitions: { buy: "pai" } } } },
      'maps "buy" to "pai", which is not one of edit',
    ],
    [
      { resource: { renamed: { transitions: { pay: "send" } } } },
      '"pay" is in `renamed.transitions`, and is still',
    ],
    [{ resource: { renamed: { transitions: "pay" } } }, "must map old names to new ones"],
    [{ resource: { renamed: { state: {} } } }, "did you mean `states`"],
    [{ options: { operator: true } }, "`operator` must be a function"],
    [{ options: { operater: () => true } }, "`operater` is not an option"],
    [{ options: { operator: () => true }, resource: { name: "failure" } }, "adds a resource named failure"],
    [{ options: { scheduler: { leaseMs: 1000, save() {} } } }, "needs the methods read, write"],
    [{ options: { system: undefined } }, "set `system`"],
    [{ options: { ledger: expiringLedger(1000).ledger } }, "and no `history`"],
    [{ options: { schedular: memoryScheduler() } }, "`schedular` is not an option"],
    [{ options: { scheduler: Promise.resolve(memoryScheduler()) } }, "await pgBossScheduler()"],
    [{ options: { history: true } }, "on a resource"],
  ];
  for (const [setup, message] of mistakes) {
    it(`throws at start-up: ${message}`, () => expect(() => bookings(setup)).toThrow(message));
  }
});
