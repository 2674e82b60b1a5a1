import { actingAs, memoryScheduler, startWorker } from "@afford/chat-kit";
import { createHttpFetchHandler } from "@afford/chat-kit/http";
import { runTimers } from "@afford/chat-kit/testing";
import { describe, expect, it } from "#testing";
import { bookings, failing, MINUTE, undoing } from "../../fixtures/bookings.ts";
import { inVirtualTime, sleep } from "../../support/clock.ts";
import { gate, refusal } from "../../support/promises.ts";
import { seeded } from "../../support/random.ts";

const DAY = 24 * 60 * MINUTE;

/** Bookings with the subscriber `feed`, whose `handle` runs `receiver.hook` first. */
function subscribed(feed = {}, { options = {}, others = {}, ...setup } = {}) {
  const receiver = { hook: (_event, _context): unknown => undefined, events: [] };
  async function handle(event, context) {
    await receiver.hook(event, context);
    receiver.events.push(event);
  }
  const made = bookings({
    ...setup,
    options: {
      subscribers: { feed: { handle, ...feed }, ...others },
      operator: ({ id }) => id === "acme/ops",
      ...options,
    },
  });
  const operate = (name: string, args = {}) =>
    actingAs(made.kit, { tenant: "acme", id: "acme/ops" }).call(`failure_${name}`, args);
  const heard = () => receiver.events.map(({ record_id, data }) => `${record_id} ${data.note}`);
  return { ...made, receiver, operate, heard };
}

const withTransaction = (feed = {}, setup = {}) => {
  const made = subscribed(feed, { ...setup, options: { transaction: undoing(() => made.world.rows) } });
  return made;
};

describe("a subscriber", () => {
  it("gets an event for each write, a timer's too, with the record as it was then", async () => {
    const { kit, call, receiver, world } = subscribed();
    await call("create", { note: "first" });
    await call("pay", { idempotency_key: "k" });
    await call("pay", { idempotency_key: "k" });
    await refusal(call("pay"));
    await call("create", { id: "b2" }).then(() => call("remove", { id: "b2" }));
    expect(receiver.events).toEqual([]);
    expect([await runTimers(kit), world.errors]).toEqual([1, []]);

    const of = (id: string) => receiver.events.filter(({ record_id }) => record_id === id);
    expect(of("b1")[0]).toEqual({
      id: expect.stringMatching(/^[\da-f-]{36}$/),
      at: expect.any(String),
      capability: "booking_create",
      resource: "booking",
      record_id: "b1",
      tenant: "acme",
      from: null,
      to: "held",
      data: { note: "first" },
      caller: "acme/ada",
      call_id: world.events[0].callId,
    });
    expect(of("b1").map(({ from, to, caller }) => `${from} ${to} ${caller}`))
      .toEqual(["null held acme/ada", "held sending acme/ada", "sending sent system"]);
    expect(of("b2").map(({ removed }) => removed)).toEqual([undefined, true]);
  });

  it("hears only what its `on` names, also from a bulk call, and sees no field that the view hides", async () => {
    const { kit, call, world, heard } = subscribed({ on: ["booking_edit"] }, {
      moves: { edit: { bulk: true } },
    });
    world.hooks.edit = ({ id }) => ({ view: { note: id, secret: "hunter2" } });
    for (const id of ["b1", "b2"]) await call("create", { id });
    await kit.call("booking_edit_many", { ids: ["b1", "b9", "b2"] }, { token: "acme/ada" });
    const seen = subscribed();
    seen.world.hooks.edit = world.hooks.edit;
    await seen.call("create").then(() => seen.call("edit"));
    await Promise.all([runTimers(kit), runTimers(seen.kit)]);
    expect([heard(), seen.receiver.events[1].data]).toEqual([["b1 b1", "b2 b2"], { note: "b1" }]);
  });

  it("gets a write after its inner calls, so that the last event is the latest, and nothing that was rolled back", async () => {
    const { kit, call, world, receiver } = withTransaction({ on: ["booking_edit", "booking_remind"] });
    await call("create");
    const fail = failing(1);
    world.hooks.remind = async ({ call, id }) => {
      for (const note of ["one", "two"]) await call("booking_edit", { id, note });
      fail();
      return { view: { note: "three" } };
    };
    await refusal(call("remind"));
    await runTimers(kit);
    expect(receiver.events).toEqual([]);
    await call("remind").then(() => runTimers(kit));
    expect(receiver.events.map(({ capability, data }) => `${capability} ${data.note}`))
      .toEqual(["booking_edit one", "booking_edit two", "booking_remind three"]);
  });

  it("runs by itself in a served kit that has no timers, and may call the kit", async () => {
    const moves = {
      expire: { due: undefined },
      remind: { due: undefined },
      send: { due: undefined, retry: undefined },
    };
    const { kit, call, receiver, state } = subscribed({ on: ["booking_create"] }, {
      moves,
      options: { system: undefined },
    });
    const [handler, paid] = [createHttpFetchHandler(kit, { lint: false }), gate()];
    receiver.hook = () => call("pay").then(paid.open);
    await call("create");
    await paid.opened.finally(handler.close);
    expect(state()).toBe("sending");
  });
});

describe("an event that fails", () => {
  async function stuck() {
    const others: string[] = [];
    const made = subscribed({ retry: { attempts: 3 } }, {
      others: { other: { handle: ({ data }) => others.push(data.note) } },
    });
    const tried: string[] = [];
    made.receiver.hook = ({ id, data }) => {
      if (data.note === "bad") tried.push(id), failing()();
    };
    await made.call("create", { note: "1" });
    for (const note of ["bad", "3"]) await made.call("edit", { note });
    await made.call("create", { id: "b2", note: "1" });
    await runTimers(made.kit, { aheadMs: DAY });
    return { ...made, others, tried, failure: (await made.operate("list")).items[0] };
  }

  it("comes again with its id, is parked, and holds back only its own record for its own subscriber", async () => {
    const { kit, call, heard, others, tried, failure, world } = await stuck();
    await call("remove").then(() => runTimers(kit, { aheadMs: DAY }));
    expect([heard(), others.sort(), tried]).toEqual([
      ["b1 1", "b2 1"],
      ["1", "1", "3", "3", "bad"],
      Array(3).fill(tried[0]),
    ]);
    expect(failure).toMatchObject({
      state: "parked",
      data: {
        resource: "booking",
        record_id: "b1",
        name: "feed",
        tenant: "acme",
        attempts: 3,
        message: "Internal error",
      },
    });
    expect(world.errors.slice(2)).toEqual([
      "subscriber: the provider is down",
      expect.stringMatching(
        `^subscriber: Parked an event of booking "b1" for feed.*failure_retry with the id ${failure.id}$`,
      ),
    ]);
  });

  it("is sent again by a retry, and the rest follow in order", async () => {
    const { kit, receiver, heard, operate, failure } = await stuck();
    receiver.hook = () => {};
    await operate("retry", { id: failure.id }).then(() => runTimers(kit));
    expect([heard().slice(2), (await operate("list")).items]).toEqual([["b1 bad", "b1 3"], []]);
  });

  it("is the only one that a dismissal drops", async () => {
    const { kit, heard, operate, failure } = await stuck();
    const [confirmed] = (await refusal(operate("dismiss", { id: failure.id }))).allowed_next_actions!;
    await operate("dismiss", confirmed.args).then(() => runTimers(kit));
    expect([heard().slice(2), (await operate("list")).items]).toEqual([["b1 3"], []]);
  });

  for (const action of ["retry", "dismiss"]) {
    for (const ending of ["succeeds", "fails"]) {
      it(`is followed by the rest, one at a time, after a ${action} during an attempt that ${ending}`, () =>
        inVirtualTime(async () => {
          const { kit, call, receiver, heard, operate } = subscribed();
          const seen = { attempts: 0, running: 0, most: 0 };
          receiver.hook = async () => {
            const attempt = ++seen.attempts;
            seen.most = Math.max(seen.most, ++seen.running);
            await sleep(attempt === 2 ? MINUTE : 10).then(() => seen.running--);
            if (attempt === 1 || attempt === 2 && ending === "fails") failing()();
          };
          await call("create", { note: "1" }).then(() => call("edit", { note: "2" }));
          const worker = await startWorker(kit);
          await sleep(5000);
          const [{ id }] = (await operate("list")).items;
          await operate(action, { id }).catch(({ allowed_next_actions: [{ args }] }) =>
            operate(action, args)
          );
          await sleep(2 * MINUTE).then(worker.stop);
          const isDropped = action === "dismiss" && ending === "fails";
          expect([heard(), seen.most, (await operate("list")).items])
            .toEqual([isDropped ? ["b1 2"] : ["b1 1", "b1 2"], 1, []]);
        }));
    }
  }

  it("names its record when a scheduler outside the transaction can't store it", () =>
    inVirtualTime(async () => {
      const inner = memoryScheduler();
      const write = (changes) =>
        changes.some(({ phase }) => phase === "event") ? failing()() : inner.write(changes);
      const { call, world } = subscribed({}, { options: { scheduler: { ...inner, write } } });
      expect((await call("create")).state).toBe("held");
      expect(world.errors).toEqual([
        'subscriber: Cannot store these events, so they are lost: booking_create of "b1" for feed',
      ]);
    }));

  it("waits for a worker that knows its subscriber, and is parked if none comes", async () => {
    const scheduler = memoryScheduler();
    const [next, old] = [subscribed({}, { options: { scheduler } }), bookings({ options: { scheduler } })];
    old.world.rows = next.world.rows;
    await next.call("create", { note: "1" });
    await runTimers(old.kit, { aheadMs: MINUTE });
    await runTimers(next.kit, { aheadMs: 5 * MINUTE });
    await next.call("edit", { note: "2" });
    await runTimers(old.kit, { aheadMs: DAY });
    expect([next.heard(), (await next.operate("list")).items])
      .toMatchObject([["b1 1"], [{ state: "parked", data: { code: "NOT_FOUND", attempts: 0 } }]]);
  });

  it("is aborted after its time, and a receiver that hangs leaves places for the timers", () =>
    inVirtualTime(async () => {
      const { kit, call, receiver, world, heard } = subscribed({
        on: ["booking_create"],
        retry: { timeoutMs: MINUTE },
      });
      receiver.hook = (_, { signal }) =>
        new Promise((_, reject) => signal.onabort = () => reject(signal.reason));
      for (let count = 0; count < 30; count++) {
        await call("create", { id: `b${count}`, expires: Date.now() + 1000 });
      }
      const worker = await startWorker(kit);
      await sleep(5000);
      expect([world.made.length, heard()]).toEqual([30, []]);
      receiver.hook = () => {};
      await sleep(2 * MINUTE).then(worker.stop);
      expect([heard().length, world.errors]).toEqual([
        30,
        Array(10).fill("subscriber: The attempt took longer than 60000 ms"),
      ]);
    }));

  it("counts an attempt whose worker died, wherever it stood in its queue", () =>
    inVirtualTime(async () => {
      const scheduler = memoryScheduler();
      const { kit, call, receiver, operate } = subscribed({ retry: { attempts: 2, timeoutMs: DAY } }, {
        options: { scheduler },
      });
      let deaths = 0;
      receiver.hook = ({ data }) => data.note === "fatal" && new Promise(() => deaths++);
      await call("create", { note: "1" }).then(() => call("edit", { note: "fatal" }));
      // Nothing renews the leases of these runs, and each hangs as if its process had died.
      for (let runs = 0; runs < 6; runs++) {
        await Promise.race([runTimers(kit, { aheadMs: MINUTE }), sleep(20_000)]).then(() => sleep(20_000));
      }
      expect([deaths, (await operate("list")).items[0].state]).toEqual([2, "parked"]);
    }));

  it("uses up no attempt when its worker is stopped", () =>
    inVirtualTime(async () => {
      const { kit, call, receiver, heard, world } = subscribed({ retry: { attempts: 1 } });
      receiver.hook = (_, { signal }) =>
        new Promise((_, reject) => signal.onabort = () => reject(signal.reason));
      await call("create", { note: "1" });
      const worker = await startWorker(kit, { shutdownTimeoutMs: 100 });
      await sleep(1000).then(worker.stop);
      receiver.hook = () => {};
      await runTimers(kit);
      expect([heard(), world.errors]).toEqual([["b1 1"], []]);
    }));
});

describe("a backlog of events", () => {
  it("holds up no other subscriber, however quickly it is delivered", async () => {
    const delivered = gate();
    const other = { on: ["booking_edit"], handle: () => delivered.open(receiver.events.length) };
    const { kit, call, receiver } = subscribed({ on: ["booking_create"] }, { others: { other } });
    for (let count = 0; count < 200; count++) await call("create", { id: `b${count}` });
    await sleep(2).then(() => call("edit"));
    const worker = await startWorker(kit);
    expect(await delivered.opened.finally(worker.stop)).toBeLessThan(50);
  });

  /** Twenty events hang, in a store that is like a database: reading past them takes time. */
  async function behindBacklog(others = {}) {
    const inner = memoryScheduler();
    const [searches, late] = [{ fromStart: 0, resumed: 0 }, []];
    async function take(limit, now, skipped, since) {
      if (skipped.length) searches[since ? "resumed" : "fromStart"]++;
      if (!since) await sleep(100).then(() => inner.add(late.splice(0)));
      return inner.take(limit, now, skipped);
    }
    const scheduler = { ...inner, take };
    const hangs = {
      on: ["booking_create"],
      retry: { timeoutMs: Infinity },
      handle: () => new Promise(() => {}),
    };
    const made = subscribed({ on: ["booking_edit"] }, {
      others: { hangs, ...others },
      options: { scheduler },
    });
    for (let count = 0; count < 20; count++) await made.call("create", { id: `b${count}` });
    return { ...made, scheduler, searches, late };
  }

  it("is not read again by each search for other work, and what appears behind a search is still found", () =>
    inVirtualTime(async () => {
      const { kit, call, heard, scheduler, searches, late } = await behindBacklog();
      const worker = await startWorker(kit, { shutdownTimeoutMs: 0 });
      await sleep(10_000);
      const { add } = scheduler;
      scheduler.add = (wakeUps) => void late.push(...wakeUps);
      await call("edit", { note: "late" }).finally(() => scheduler.add = add);
      await sleep(5500).then(worker.stop);
      expect([heard(), searches.resumed > 5 * searches.fromStart]).toEqual([["b1 late"], true]);
    }));

  it("is not read again each time that another subscriber fills its places", () =>
    inVirtualTime(async () => {
      const delivered = gate();
      let left = 200;
      const busy = { on: ["booking_create"], handle: () => sleep(5).then(() => --left || delivered.open()) };
      const { kit, call, searches } = await behindBacklog({ busy });
      for (let count = 20; count < 200; count++) await call("create", { id: `b${count}` });
      const worker = await startWorker(kit, { shutdownTimeoutMs: 0 });
      await delivered.opened.finally(worker.stop);
      expect(searches.fromStart).toBeLessThan(5);
    }));
});

describe("events, with two workers and a scheduler that is slow and sometimes fails", () => {
  for (let seed = 0; seed < 12; seed++) {
    it(`all arrive, each record's in order, and leave no row, with seed ${seed}`, () =>
      inVirtualTime(async () => {
        const [random, inner, rows] = [seeded(seed), memoryScheduler(), new Set<string>()];
        let isFaulty = true;
        const scheduler = { ...inner };
        for (const method of ["read", "write", "add", "remove"]) {
          scheduler[method] = async (argument) => {
            await sleep(random.int(20));
            if (isFaulty && random.chance(0.03)) throw new Error("The scheduler is down");
            if (method === "write") {
              argument.forEach(({ name, phase }) => /event|queue/.test(phase) && rows.add(name));
            }
            return inner[method](argument);
          };
        }
        const { kit, call, receiver } = subscribed({ retry: { delayMs: 10 } }, { options: { scheduler } });
        receiver.hook = () => sleep(random.int(60)).then(() => isFaulty && random.chance(0.2) && failing()());
        const workers = [await startWorker(kit), await startWorker(kit)];
        const written = await Promise.all(["a", "b", "c"].map(async (id) => {
          const notes: string[] = [];
          for (let count = 0; count < 25; count++, await sleep(random.int(80))) {
            const note = String(count);
            await call(notes.length ? "edit" : "create", { id, note }).then(() => notes.push(note), () => {});
          }
          return notes;
        }));
        isFaulty = false;
        await sleep(3 * MINUTE).then(() => Promise.all(workers.map(({ stop }) => stop())));

        // An event may come twice, but never after a later one.
        const heard = ["a", "b", "c"].map((id) =>
          receiver.events.filter(({ record_id }) => record_id === id).map(({ data }) => data.note)
            .filter((note, index, all) => note !== all[index - 1])
        );
        expect([heard, inner.read([...rows]).filter(Boolean)]).toEqual([written, []]);
      }));
  }
});

describe("a mistake with subscribers", () => {
  const handle = () => {};
  const mistakes = [
    [
      { feed: { handle, on: ["booking_get"] } },
      '"booking_get", which is not a write to a record; choose from booking_create',
    ],
    [{ feed: { handle, on: ["failure_retry"] } }, "not a write to a record"],
    [{ feed: { handle, on: [] } }, "is empty"],
    [{ feed: { handle, on: "booking_pay" } }, "`on` must be a list"],
    [{ feed: { handler: handle } }, "did you mean `handle`"],
    [{ feed: handle }, "an object with `handle`"],
    [{ feed: { handle, retry: { otherwise: "pay" } } }, "`otherwise` is not one of its fields"],
    [{ "my feed": { handle } }, "letters, digits"],
    [[{ handle }], "each subscriber under its name"],
  ];
  for (const [subscribers, message] of mistakes) {
    it(`throws at start-up: ${message}`, () =>
      expect(() => bookings({ options: { subscribers, operator: () => true } })).toThrow(message));
  }
});
