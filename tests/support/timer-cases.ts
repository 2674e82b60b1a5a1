// A timer is never lost. These run on each store whose `take` goes by the `now` that it is given.
import { ChatKitError, wake } from "@afford/chat-kit";
import { expect, it } from "#testing";
import { failing } from "../fixtures/bookings.ts";
import { DAY, plans } from "../fixtures/plans.ts";
import type { SiteKind } from "./sites.ts";

const HOUR = DAY / 24;
const PLAN_1 = { resource: "plan", id: "1" };
const ONLY_EXPIRE = { moves: { renew: null, charge: null, expire: { retry: { attempts: 1 } } } };
const TWICE = { moves: { renew: { retry: { attempts: 2 } } } };

/** Each is a version of the product on which the `expire` of a plan can't be attempted. */
const OBSTACLES = {
  "its resource is unknown": [{ resource: { name: "offer" } }, "NOT_FOUND"],
  "its transition is unknown": [{ moves: { expire: null } }, "NOT_FOUND"],
  "its transition has no `due`": [{ moves: { expire: { due: undefined } } }, "NOT_FOUND"],
  "its record's state is unknown": [
    { resource: { load: () => ({ state: "paused", view: { ends: 1 } }) } },
    "ILLEGAL_TRANSITION",
  ],
  "`from` lacks the state that it was set for": [
    { moves: { expire: { from: "past_due" } } },
    "ILLEGAL_TRANSITION",
  ],
  "`system` can't load its record": [{ resource: { load: () => null } }, "NOT_FOUND"],
  "`system` names nobody": [{ options: { system: () => null } }, "NOT_FOUND"],
  "`load` throws": [{ resource: { load: failing() } }, "INTERNAL"],
  "`system` throws": [{ options: { system: failing() } }, "INTERNAL"],
  "`due` throws": [{ moves: { expire: { due: failing() } } }, "INTERNAL"],
  "`locks` names a missing record": [
    { moves: { expire: { locks: () => [{ resource: "plan", id: "404" }] } } },
    "NOT_FOUND",
  ],
};

export function timerCases(kind: SiteKind) {
  it("does not run again for a time that edits have put off and then restored", async () => {
    const { call, run, attemptsAt } = await plans(kind);
    await call("create", { renews: 5 }).then(() => run(0));
    for (const detour of [[Date.now() + DAY], [Date.now() + DAY, null]]) {
      for (const renews of [...detour, 5]) await call("edit", { renews });
      await run();
    }
    expect(attemptsAt("renew").length).toBe(1);
    await call("edit", { renews: 6 }).then(() => run());
    expect(attemptsAt("renew").length).toBe(2);
  });

  it("runs for a record that was imported after the failure of an early `wake` was dismissed", async () => {
    const { kit, confirmed, failures, rows, run, state } = await plans(kind, ONLY_EXPIRE);
    await wake(kit, PLAN_1).then(() => run(0));
    await confirmed("dismiss", { id: (await failures())[0].id });
    await rows.put("plan", "1", { id: "1", state: "active", view: { ends: Date.now() + HOUR } });
    await wake(kit, PLAN_1).then(() => run());
    expect(await state()).toBe("closed");
  });

  it("is not set by `wake` for an id that no call would accept", async () => {
    const { kit } = await plans(kind);
    await expect(wake(kit, { ...PLAN_1, id: "a\0" })).rejects.toThrow("without a NUL character");
  });

  it("is named in the report of a `due` that throws after a write", async () => {
    const sites = [];
    const options = { onError: (_, site) => sites.push(site) };
    await (await plans(kind, { moves: { expire: { due: failing() } }, options })).call("create");
    expect(sites).toMatchObject([{ capability: "plan_expire", timer: PLAN_1 }]);
  });

  for (const [obstacle, [version, code]] of Object.entries(OBSTACLES)) {
    it(`parks a timer after 25 tries if ${obstacle}, and runs it when an operator retries`, async () => {
      const { call, deploy, failures, operate, run, world } = await plans(kind, ONLY_EXPIRE);
      await call("create", { ends: 1 });
      await (await deploy(version)).run(9 * DAY);
      const [parked, ...others] = await failures();
      expect([parked, others]).toMatchObject([{ state: "parked", name: "expire", attempts: 0, code }, []]);
      expect([world.errors.length, world.attempts.length, world.wakeUps.size]).toEqual([26, 0, 0]);
      expect(world.errors.at(-1)).toContain(`call failure_retry with the id ${parked.id}`);
      expect(Math.round((Date.parse(parked.at) - Date.parse(parked.first_at)) / HOUR)).toBe(13);

      await operate("retry", { id: parked.id });
      expect([await run(0), world.made, await failures()]).toEqual([1, ["expire 1"], []]);
    });

    it(`uses up no attempt while ${obstacle}`, async () => {
      const { call, deploy, failures, run, state } = await plans(kind, ONLY_EXPIRE);
      await call("create", { ends: 1 });
      await (await deploy(version)).run(10_000);
      expect(await failures()).toMatchObject([{ state: "retrying", attempts: 0 }]);
      expect([await run(), await state(), await failures()]).toEqual([1, "closed", []]);
    });
  }

  it("leaves the timers of a new transition to the new version, while an old worker runs", async () => {
    const { call, deploy, run, world } = await plans(kind);
    const old = await deploy({ moves: { expire: null } });
    for (let id = 1; id <= 20; id++) await call("create", { id: String(id), ends: 1 });
    await old.call("edit", { note: "from the old version" });
    await old.call("remove", { id: "20" });
    expect([await old.run(5000), await run(), world.wakeUps.size]).toEqual([0, 19, 0]);
  });

  it("renews after a provider has been down for 20 seconds, and again a month later", async () => {
    const { call, failures, run, world } = await plans(kind);
    const start = Date.now();
    world.hooks.renew = ({ now, current }) => {
      if (+now < start + 20_000) failing()();
      return { view: { renews: current.view.renews + 30 * DAY } };
    };
    await call("create", { renews: start });
    expect([await run(31 * DAY), await failures()]).toEqual([2, []]);
  });

  it("makes 25 attempts in about half a day, and 5 if there is an `otherwise`", async () => {
    const { attemptsAt, call, failures, run, state, world } = await plans(kind, {
      moves: { charge: { retry: { otherwise: "close" } } },
    });
    world.hooks = { renew: failing(), charge: failing() };
    await call("create", { renews: 1 });
    await call("create", { id: "2" }).then(() => call("lapse", { id: "2" }));
    await run(9 * DAY);
    const times = attemptsAt("renew").map(({ now }) => +now);
    expect([times.length, Math.round((times[24] - times[0]) / HOUR)]).toEqual([25, 13]);
    expect([attemptsAt("charge").length, await state("2")]).toEqual([5, "closed"]);
    expect(await failures()).toMatchObject([{ state: "parked", name: "renew", attempts: 25 }]);
  });

  it("parks a timer whose `otherwise` has used up its attempts too", async () => {
    const { attemptsAt, call, failures, run, world } = await plans(kind);
    world.hooks = { charge: failing(), close: failing() };
    await call("create").then(() => call("lapse")).then(() => run());
    expect([attemptsAt("charge").length, attemptsAt("close").length]).toEqual([3, 3]);
    expect(await failures()).toMatchObject([{ state: "parked", name: "charge", attempts: 6 }]);
  });

  it("parks a timer, or runs its `otherwise`, if `attempts` is lowered in the middle of a round", async () => {
    for (const otherwise of [undefined, "close"]) {
      const allowing = (attempts: number) => ({ moves: { charge: { retry: { attempts, otherwise } } } });
      const { attemptsAt, call, deploy, failures, run, state, world } = await plans(kind, allowing(12));
      world.hooks.charge = failing();
      await call("create").then(() => call("lapse")).then(() => run(25_000));
      await (await deploy(allowing(3))).run();
      expect([attemptsAt("charge").length, await state(), await failures()]).toMatchObject(
        otherwise ? [5, "closed", []] : [5, "past_due", [{ state: "parked" }]],
      );
      expect(world.errors.filter((error) => /^Parked/.test(error))).toHaveLength(otherwise ? 0 : 1);
    }
  });

  it("gives `otherwise` the last error, and of a thrown one only the id", async () => {
    const { attemptsAt, call, run, world } = await plans(kind);
    let count = 0;
    world.hooks.charge = ({ id }) => {
      throw id === "1" ? new ChatKitError("CONFLICT", `Declined ${++count} times`) : new Error("secret");
    };
    for (const id of "12") await call("create", { id }).then(() => call("lapse", { id })).then(() => run());
    const [refused, thrown] = attemptsAt("close").map(({ error }) => error);
    expect(refused).toStrictEqual({ code: "CONFLICT", message: "Declined 3 times" });
    expect(thrown).toMatchObject({ code: "INTERNAL", error_id: attemptsAt("charge").at(-1).callId });
    expect(thrown.message).not.toContain("secret");
    expect(attemptsAt("charge").filter(({ error }) => error)).toEqual([]);
  });

  it("moves `now` ahead, so that four days hold two tries that are three days apart", async () => {
    const { attemptsAt, call, run, world } = await plans(kind);
    const start = Date.now();
    world.hooks.renew = ({ now }) => ({ view: { renews: now.getTime() + 3 * DAY } });
    await call("create", { renews: start });
    await run(4 * DAY);
    await call("edit");
    const daysOf = (name: string) => attemptsAt(name).map(({ now }) => Math.round((now - start) / DAY));
    expect([daysOf("renew"), daysOf("edit")]).toEqual([[0, 3], [0]]);
  });

  it("neither resets attempts nor unparks for an edit or `wake`", async () => {
    const { attemptsAt, call, failures, kit, run, world } = await plans(kind, {
      moves: { renew: { retry: { attempts: 2, delayMs: HOUR } } },
    });
    world.hooks.renew = failing();
    await call("create", { renews: 5 });
    for (const [aheadMs, state, attempts] of [[0, "retrying", 1], [DAY, "parked", 2]]) {
      await run(aheadMs);
      await call("edit", { note: "unrelated" }).then(() => call("edit", { renews: 4 }));
      await wake(kit, PLAN_1).then(() => run(aheadMs + 5000));
      expect([await failures(), attemptsAt("renew").length]).toMatchObject([[{ state, attempts }], attempts]);
    }
  });

  const newRounds = {
    "a later `due`": (call) => call("edit", { renews: 2 }),
    "entering the state again": (call) => call("lapse").then(() => call("charge")),
  };
  for (const [cause, startRound] of Object.entries(newRounds)) {
    it(`gives a parked timer all its attempts after ${cause}`, async () => {
      const { call, failures, run, world } = await plans(kind, TWICE);
      world.hooks.renew = failing(3);
      await call("create", { renews: 1 }).then(() => run());
      await startRound(call);
      expect([await run(), await failures()]).toEqual([1, []]);
    });

    it(`keeps a timer dismissed until ${cause}`, async () => {
      const { attemptsAt, call, confirmed, failures, kit, run, world } = await plans(kind, TWICE);
      world.hooks.renew = failing(2);
      await call("create", { renews: 1 }).then(() => run());
      await confirmed("dismiss", { id: (await failures())[0].id });
      for (const renews of [1, null, 1]) await call("edit", { renews }).then(() => wake(kit, PLAN_1));
      expect([await run(), attemptsAt("renew").length, await failures()]).toEqual([0, 2, []]);
      await startRound(call);
      expect(await run()).toBe(1);
    });
  }

  const endings = {
    "a person makes its transition": ["renew"],
    "its `due` is null": ["edit", { renews: null }],
    "its record leaves the state": ["expire"],
    "its record is removed": ["remove"],
  };
  for (const [ending, made] of Object.entries(endings)) {
    it(`forgets a failure when ${ending}`, async () => {
      const { attemptsAt, call, failures, run, world } = await plans(kind, TWICE);
      world.hooks.renew = failing(2);
      await call("create", { renews: 1 }).then(() => run());
      await call(...made);
      expect([await run(), await failures(), world.wakeUps.size]).toEqual([0, [], 0]);
      expect(attemptsAt("renew").filter(({ surface }) => surface === "timer")).toHaveLength(2);
    });
  }

  it("ends the timers of a removed record, and not those of the next one with its id", async () => {
    const { call, failures, kit, run, world } = await plans(kind);
    await call("create", { renews: Date.now() + DAY, ends: Date.now() + DAY });
    await call("remove").then(() => wake(kit, PLAN_1));
    expect([await run(9 * DAY), await failures(), world.errors, world.wakeUps.size]).toEqual([0, [], [], 0]);
    await call("create", { ends: 1 });
    expect(await run()).toBe(1);
  });

  it("ends the backup timers of a record that was never created", async () => {
    const { call, countRows, run, world } = await plans(kind);
    world.hooks.create = failing();
    await expect(call("create", { ends: 1 })).rejects.toThrow();
    expect([await run(), world.errors.length, world.wakeUps.size, await countRows()]).toEqual([0, 1, 0, 0]);
  });

  it("wakes the records of any iterable, also an async one, and sets one timer for each", async () => {
    const { countRows, kit, rows, run, world } = await plans(kind);
    const view = { ends: Date.now() + DAY };
    for (const id of "12345") await rows.put("plan", id, { id, state: "active", view });
    async function* imported() {
      yield* [3, "4"];
    }
    for (const ids of [[], ["1", "1"], new Set([1, 2]), imported()]) {
      await wake(kit, { resource: "plan", ids });
    }
    expect([await run(0), await countRows(), world.wakeUps.size]).toEqual([0, 4, 4]);
    expect([await run(2 * DAY), world.made.sort().at(-1)]).toEqual([4, "expire 4"]);
  });
}

/** The cases with many writes. */
export function manyEditsCases(kind: SiteKind) {
  for (const [direction, step] of Object.entries({ later: 1000, earlier: -1000 })) {
    it(`has one row and one wake-up after 1,000 edits that make \`due\` ${direction}`, async () => {
      const { attemptsAt, call, countRows, run, world } = await plans(kind, ONLY_EXPIRE);
      let ends = Date.now() + DAY;
      await call("create", { ends });
      for (let count = 0; count < 1000; count++) await call("edit", { ends: ends += step });
      expect([await countRows(), world.wakeUps.size]).toEqual([1, 1]);
      await run(2 * DAY);
      expect([attemptsAt("expire").map(({ now }) => +now), await countRows()]).toEqual([[ends], 0]);
    });
  }
}
