// Workers that die, hang or lose their connection. These run in virtual time, so the stores must do no I/O.
import { startWorker } from "@afford/chat-kit";
import { expect, it } from "#testing";
import { failing, MINUTE } from "../fixtures/bookings.ts";
import { DAY, plans } from "../fixtures/plans.ts";
import { inVirtualTime, sleep } from "./clock.ts";
import { gate } from "./promises.ts";
import type { SiteKind } from "./sites.ts";

const retrying = (retry: object) => ({ moves: { expire: { retry } } });

const untilAborted = ({ signal }) =>
  new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));

/** Makes a call on a machine whose clock is behind. */
async function withSlowClock(ms: number, call: () => Promise<unknown>) {
  const { now } = Date;
  Date.now = () => now() - ms;
  await call().finally(() => Date.now = now);
}

export function workerCases(kind: SiteKind) {
  const test = (name: string, version: object, run: (made: Awaited<ReturnType<typeof plans>>) => unknown) =>
    it(name, () => inVirtualTime(async () => void await run(await plans(kind, version))));

  test("parks a timer that has killed its process twice", retrying({ attempts: 2 }), async (made) => {
    const { call, failures, run, scheduler, world } = made;
    const alive = world.around;
    world.hooks.expire = () => (world.around = failing())();
    await call("create", { ends: 1 });
    for (let restarts = 0; restarts < 6; restarts++) {
      await run().catch(() => {});
      world.around = alive;
      await call("edit").then(() => sleep(scheduler.leaseMs + 1000));
    }
    expect([made.attemptsAt("expire").length, await failures()]).toMatchObject([2, [
      { state: "parked", attempts: 2, message: expect.stringContaining("The worker died") },
    ]]);
    expect(world.errors.filter((error) => /^The worker died/.test(error))).toHaveLength(1);
  });

  test(
    "uses up no attempt of the timers that were taken with one that kills its process",
    retrying({ attempts: 1 }),
    async (made) => {
      const { call, failures, run, scheduler, world } = made;
      for (const id of ["1", "2", "3"]) await call("create", { id, ends: 1 });
      // A worker takes them all, and dies.
      await scheduler.take(10, Date.now(), []);
      await sleep(scheduler.leaseMs + 1000).then(() => run());
      expect([world.made.sort(), await failures()]).toEqual([["expire 1", "expire 2", "expire 3"], []]);
    },
  );

  test("reports an attempt that ignores its timeout", retrying({ timeoutMs: 300 }), async (made) => {
    const { call, run, world } = made;
    world.hooks.expire = () => sleep(2000);
    await call("create", { ends: 1 }).then(() => run());
    expect([world.made, world.errors]).toEqual([["expire 1"], [
      expect.stringContaining("300 ms, and is still running"),
    ]]);
  });

  test("runs a timer that a slow clock sets again just before the worker removes it", {}, async (made) => {
    const { call, run, world } = made;
    const [usual, ends] = [world.around, Date.now() + 1000];
    await call("create", { ends }).then(() => sleep(1500));
    world.around = async (method, proceed) => {
      if (method === "remove" && world.made.length) {
        world.around = usual;
        await withSlowClock(3000, () => call("reopen"));
      }
      return proceed();
    };
    await run(5000);
    expect(world.made).toEqual(["expire 1", "reopen 1", "expire 1"]);
  });

  test(
    "keeps one timer when the clocks of its writers differ",
    { moves: { renew: null, charge: null } },
    async (made) => {
      const { call, countRows, run, world } = made;
      await call("create", { ends: Date.now() });
      for (const ms of [3000, -3000, DAY, 0, -DAY]) await withSlowClock(ms, () => call("edit"));
      expect([await countRows(), world.wakeUps.size, await run(5000)]).toEqual([1, 1, 1]);
    },
  );

  const STEPS = { moves: { charge: { to: ["past_due", "active"], due: () => 0 } } };
  test(
    "keeps one timer for a running job through 20 edits, and lets it be cancelled",
    STEPS,
    async (made) => {
      const { call, kit, state, world } = made;
      world.hooks.charge = () => sleep(300).then(() => ({ state: "past_due" }));
      await call("create").then(() => call("lapse"));
      const worker = await startWorker(kit);
      for (let count = 0; count < 20; count++) await call("edit").then(() => sleep(100));
      await sleep(1150);
      expect([...world.wakeUps.values()].filter(({ group }) => group === "plan_charge")).toHaveLength(1);
      await call("close").then(() => sleep(5000)).finally(worker.stop);
      expect([await state(), world.wakeUps.size, world.errors]).toEqual(["closed", 0, []]);
    },
  );

  for (const [timeoutMs, expected] of [[undefined, 5 * MINUTE], [3000, 3000]]) {
    test(`aborts an attempt after ${expected} ms, and counts it`, retrying({ timeoutMs }), async (made) => {
      made.world.hooks.expire = untilAborted;
      await made.call("create", { ends: 1 });
      const start = Date.now();
      await made.run(0);
      expect([Math.floor((Date.now() - start) / 1000), await made.failures()]).toMatchObject([
        expected / 1000,
        [
          { attempts: 1, message: expect.stringContaining(`longer than ${expected} ms`) },
        ],
      ]);
    });
  }

  test(
    "lets an attempt keep its place and lock after its timeout, and succeed",
    retrying({ timeoutMs: 1000 }),
    async ({ attemptsAt, call, failures, kit, world }) => {
      world.hooks.expire = ({ id }) => sleep(id === "1" ? 4000 : 0);
      await call("create", { ends: 1 }).then(() => sleep(10)).then(() =>
        call("create", { id: "2", ends: 1 })
      );
      const worker = await startWorker(kit, { concurrency: 1 });
      await sleep(2000);
      expect(attemptsAt("expire").map(({ signal }) => signal.aborted)).toEqual([true]);
      await call("edit", { id: "1" }).catch(({ code }) => world.made.push(code));
      await sleep(MINUTE).then(worker.stop);
      expect([world.made.sort(), await failures()]).toEqual([
        ["ILLEGAL_TRANSITION", "expire 1", "expire 2"],
        [],
      ]);
    },
  );

  for (const [shutdownTimeoutMs, expected] of [[undefined, 10_000], [500, 500]]) {
    test(
      `aborts what runs ${expected} ms after \`stop\`, and uses up no attempt`,
      retrying({ attempts: 1 }),
      async ({ call, failures, kit, run, world }) => {
        world.hooks.expire = untilAborted;
        await call("create", { ends: 1 });
        const worker = await startWorker(kit, { shutdownTimeoutMs });
        await sleep(1000);
        const start = Date.now();
        await worker.stop();
        expect(Date.now() - start).toBeGreaterThanOrEqual(expected);
        expect(Date.now() - start).toBeLessThan(expected + 100);
        world.hooks = {};
        await sleep(MINUTE);
        expect([await failures(), await run(0), world.wakeUps.size]).toEqual([[], 1, 0]);
      },
    );
  }

  for (const method of ["take", "read", "write", "add", "remove", "renew"]) {
    test(`goes on within ten seconds if the scheduler never answers one \`${method}\``, {}, async (made) => {
      const { attemptsAt, call, failures, kit, world } = made;
      const [usual, start] = [world.around, Date.now()];
      world.hooks.renew = () =>
        sleep(method === "renew" ? 6000 : 0).then(() => ({ view: { renews: start + DAY } }));
      await call("create", { renews: 1 });
      await call("create", { id: "2", ends: start + 500 });
      world.around = (name, proceed) => name === method ? (world.around = usual, gate().opened) : proceed();
      const worker = await startWorker(kit, { concurrency: 1 });
      await sleep(2 * MINUTE).then(worker.stop);
      expect([world.around, await made.state("2"), await failures()]).toEqual([usual, "closed", []]);
      expect(attemptsAt("expire")[0].now - start).toBeLessThanOrEqual(10_000);
      expect([(await call("get")).data.renews, world.wakeUps.size]).toEqual([start + DAY, 1]);
    });
  }

  // A transaction on SQLite keeps every other write waiting.
  if (kind.transaction === "joined") return;

  for (const [concurrency, share] of [[undefined, 10], [5, 2]]) {
    test(`gives ${share} places to a transition that hangs, and runs the others`, {}, async (made) => {
      const { attemptsAt, call, kit, world } = made;
      const release = gate();
      world.hooks.renew = () => release.opened;
      const renews = Date.now() + 2 * MINUTE;
      for (let id = 1; id <= 25; id++) await call("create", { id: String(id), renews });
      await call("create", { id: "26", ends: renews + 2000 });
      const worker = await startWorker(kit, { concurrency });
      await sleep(renews + 2500 - Date.now());
      expect([attemptsAt("renew").length, world.made]).toEqual([share, ["expire 26"]]);
      release.open();
      await sleep(2000).then(worker.stop);
      expect([world.made.length, world.errors]).toEqual([26, []]);
    });
  }

  test("runs other timers while some wait for the records of those that hang", {}, async (made) => {
    const { call, kit, world } = made;
    const release = gate();
    world.hooks.renew = () => release.opened;
    for (let id = 1; id <= 10; id++) {
      await call("create", { id: String(id), renews: 1, ends: Date.now() + 1000 });
    }
    await call("create", { id: "11", ends: Date.now() + 2000 });
    const worker = await startWorker(kit);
    // Each of those keeps its place until `lockTimeoutMs` has passed.
    await sleep(13_000);
    expect(world.made).toEqual(["expire 11"]);
    release.open();
    await sleep(2000).then(worker.stop);
    expect([world.made.length, world.errors]).toEqual([21, []]);
  });

  test("keeps to its places when a timer becomes due while it waits for a lock", {}, async (made) => {
    const { attemptsAt, call, kit, world } = made;
    world.hooks = { lapse: () => sleep(3000), charge: () => sleep(5000) };
    const worker = await startWorker(kit, { concurrency: 1 });
    await Promise.all([..."123"].map((id) => call("create", { id }).then(() => call("lapse", { id }))));
    await sleep(MINUTE).then(worker.stop);
    const times = attemptsAt("charge").map(({ now }) => +now);
    expect(times.map((time) => Math.floor((time - times[0]) / 5000))).toEqual([0, 1, 2]);
  });

  test("runs no more than 20 timers at once", {}, async ({ call, kit, world }) => {
    const release = gate();
    for (let id = 1; id <= 10; id++) {
      await call("create", { id: String(id), renews: 1 });
      await call("create", { id: String(id + 10), ends: 1 });
      await call("create", { id: String(id + 20) }).then(() => call("lapse", { id: String(id + 20) }));
    }
    for (const name of ["renew", "expire", "charge"]) world.hooks[name] = () => release.opened;
    const worker = await startWorker(kit);
    await sleep(MINUTE);
    expect(world.attempts.filter(({ surface }) => surface === "timer")).toHaveLength(20);
    release.open();
    await worker.stop();
  });

  test(
    "stops although an attempt ignores its signal, and does not repeat one that then succeeds",
    {},
    async (made) => {
      const { call, kit, run, world } = made;
      world.hooks.renew = () => sleep(MINUTE);
      await call("create", { renews: 1 });
      const worker = await startWorker(kit, { shutdownTimeoutMs: 0 });
      await sleep(1000).then(worker.stop);
      expect(world.made).toEqual([]);
      await sleep(MINUTE);
      expect([await run(), world.made, world.wakeUps.size]).toEqual([0, ["renew 1"], 0]);
    },
  );
}
