// What an earlier version has stored goes on working. These run on each store whose `take` goes by its `now`.
import { createHash } from "node:crypto";
import { wake } from "@afford/chat-kit";
import { expect, it } from "#testing";
import { z } from "zod";
import { failing } from "../fixtures/bookings.ts";
import { DAY, plans } from "../fixtures/plans.ts";
import { refusal } from "./promises.ts";
import type { SiteKind } from "./sites.ts";

/** A version in which `charge` has become `collect`. */
export const COLLECTING = {
  moves: { charge: null, collect: { like: "charge" } },
  resource: { renamed: { transitions: { charge: "collect" } } },
};

/** A version in which `past_due` has become `overdue`. */
const overdue = (renamed?: object) => ({
  moves: {
    edit: { from: ["active", "overdue"] },
    lapse: { to: "overdue" },
    charge: { from: "overdue" },
    close: { from: "overdue" },
    remove: { from: "active" },
  },
  resource: { states: ["active", "overdue", "closed"], renamed },
});
const OVERDUE = overdue({ states: { past_due: "overdue" } });
const KEY = { idempotency_key: "first" };

export function renameCases(kind: SiteKind) {
  async function lapsed() {
    const made = await plans(kind);
    await made.call("create");
    return { ...made, first: await made.call("lapse", KEY) };
  }

  it("maps an old state in what `load`, a list and `execute` return", async () => {
    const { deploy, state, world } = await lapsed();
    const { call, kit } = await deploy(OVERDUE);
    world.hooks.edit = () => ({ state: "past_due" });
    const { items } = await kit.call("plan_list", {}, { token: "ada" });
    const shown = [await call("get"), ...items, await call("edit")];
    expect([shown.map(({ state }) => state), await state()]).toEqual([Array(3).fill("overdue"), "past_due"]);
    expect(world.attempts.at(-1).current.state).toBe("overdue");
  });

  it("runs a timer whose record is still stored in a renamed state", async () => {
    const { deploy, state, world } = await lapsed();
    expect([await (await deploy(OVERDUE)).run(), await state(), world.errors]).toEqual([1, "active", []]);
  });

  it("keeps a timer until the data is migrated, if a state is renamed with no `renamed`", async () => {
    const { deploy } = await lapsed();
    const { rows, run, state } = await deploy(overdue());
    expect(await run(60_000)).toBe(0);
    await rows.put("plan", "1", { id: "1", state: "overdue", view: {} });
    expect([await run(), await state()]).toEqual([1, "active"]);
  });

  it("keeps a renamed transition's timer, attempts and effectKey, whichever version runs it", async () => {
    const { deploy, run, state, world } = await lapsed();
    const next = await deploy(COLLECTING);
    world.hooks = { charge: failing(), collect: failing() };
    await run(0).then(() => next.run(2000));
    expect(await next.failures()).toMatchObject([{ name: "collect", attempts: 2 }]);
    await next.call("edit").then(() => run());
    const attempts = world.attempts.filter(({ name }) => /^c(harge|ollect)/.test(name));
    expect([attempts.map(({ name }) => name), await state()]).toEqual([
      ["charge", "collect", "charge"],
      "closed",
    ]);
    expect(new Set(attempts.map(({ effectKey }) => effectKey)).size).toBe(1);
  });

  it("replays a key under a transition's new name, and has no capability with the old one", async () => {
    const { call, deploy, world } = await lapsed();
    await call("charge", KEY).then(() => call("lapse"));
    const next = await deploy(COLLECTING);
    expect(await next.call("collect", KEY)).toMatchObject({ state: "active", replayed: true });
    expect((await refusal(next.call("charge"))).code).toBe("NOT_FOUND");
    expect(world.made).toEqual(["lapse 1", "charge 1", "lapse 1"]);
  });

  it("replays no old name of a state or of a next action", async () => {
    const { deploy } = await lapsed();
    expect(await (await deploy(OVERDUE)).call("lapse", KEY)).toMatchObject({
      state: "overdue",
      replayed: true,
    });
    const { allowed_next_actions } = await (await deploy(COLLECTING)).call("lapse", KEY);
    expect(allowed_next_actions.map(({ capability }) => capability)).toContain("plan_collect");
  });

  it("replays the record as it is now, only if the stored result no longer fits the view", async () => {
    const { call, deploy, world } = await plans(kind);
    const keyed = { create: { note: "first", ...KEY }, edit: { note: "second", ...KEY } };
    for (const [name, args] of Object.entries(keyed)) await call(name, args);
    await call("edit", { note: "third" });
    async function load(id, { ctx }) {
      const row = await ctx.rows.get("plan", id);
      return { ...row, view: { remark: row.view.note } };
    }
    const next = await deploy({ resource: { view: z.object({ remark: z.string() }), load } });
    for (const [name, args] of Object.entries(keyed)) {
      const [same, changed] = [await call(name, args), await next.call(name, args)];
      expect([same.data, changed.data, changed.replayed]).toEqual([
        { note: args.note },
        { remark: "third" },
        true,
      ]);
    }
    expect(world.made).toHaveLength(2);
  });

  it("says that the first call succeeded if a key comes with other arguments, and offers its record", async () => {
    const { call } = await plans(kind);
    await call("create", KEY);
    const { code, message, allowed_next_actions } = await refusal(call("create", { id: "2", ...KEY }));
    expect([code, message]).toEqual(["CONFLICT", expect.stringContaining("that call succeeded")]);
    expect(allowed_next_actions).toMatchObject([{ capability: "plan_get", args: { id: "1" } }]);

    await call("remove", KEY).then(() => call("create", { id: "2" }));
    const afterRemoval = await refusal(call("remove", { id: "2", ...KEY }));
    expect([afterRemoval.kind, afterRemoval.allowed_next_actions ?? []]).toEqual(["key_reused", []]);
  });
}

/** The name under which version 0.2.0 kept a note of plan 1. */
const noteName = (what: string, ...move: string[]) =>
  createHash("sha256").update(JSON.stringify([what, '[null,"plan","1"]', ...move])).digest("hex");

export function version02Cases(kind: SiteKind) {
  /** A site with a plan, some notes and some due timers, as version 0.2.0 stored them. */
  async function upgraded(row: object | undefined, notes: Record<string, object>, timers: object[]) {
    const made = await plans(kind);
    if (row) await made.rows.put("plan", "1", { id: "1", view: {}, ...row });
    await made.scheduler.write(
      Object.entries(notes).map(([name, note]) => ({
        name,
        expected: undefined,
        value: JSON.stringify(note),
      })),
    );
    await made.scheduler.add(timers.map((timer) => {
      const data = JSON.stringify({ resource: "plan", id: "1", ...timer });
      return { id: crypto.randomUUID(), at: Date.now() - 5000, group: "", data };
    }));
    return made;
  }

  it("makes one timer of the many that 0.2.0 stored for a record, and runs it at its time", async () => {
    const row = { state: "active", view: { ends: Date.now() + DAY } };
    const { run, world } = await upgraded(row, {}, Array(5).fill({ move: "expire" }));
    expect([await run(0), world.wakeUps.size, await run(2 * DAY), world.errors]).toEqual([0, 1, 1, []]);
  });

  it("does not run a round again that 0.2.0 finished, whatever touches its record first", async () => {
    const touches = [
      () => {},
      ({ call }) => call("edit"),
      ({ kit }) => wake(kit, { resource: "plan", id: "1" }),
    ];
    for (const [index, touch] of touches.entries()) {
      const made = await upgraded(
        { state: "active", view: { renews: 5 } },
        { [noteName("round", "renew")]: { endedFor: 5 } },
        index ? [] : [{ move: "renew" }],
      );
      await touch(made);
      expect([await made.run(), await made.failures()]).toEqual([0, []]);
      await made.call("edit", { renews: 6 });
      expect(await made.run()).toBe(1);
    }
  });

  it("goes on with the attempts that 0.2.0 has left, also in an `otherwise`", async () => {
    for (const [failures, charges, closes] of [[2, 1, 3], [3, 0, 3], [5, 0, 1]]) {
      const made = await upgraded(
        { state: "past_due" },
        { [noteName("round", "charge")]: { failures, retryAt: Date.now() - 5000 } },
        [{ move: "charge", otherwise: failures >= 3 || undefined }],
      );
      made.world.hooks = { charge: failing(), close: failing() };
      await made.run();
      expect([made.attemptsAt("charge").length, made.attemptsAt("close").length]).toEqual([charges, closes]);
      expect(made.attemptsAt("close")[0].error.code).toBe("INTERNAL");
      expect(await made.failures()).toMatchObject([{ state: "parked", attempts: 6 }]);
    }
  });

  const ended = {
    "a removed record": [undefined, { [noteName("removed")]: {} }, [{ move: "expire" }]],
    "a record that was never created": [undefined, {}, [{ move: "expire", precaution: true }]],
    "a write that was never made": [{ state: "active" }, {}, [{ move: "charge", precaution: true }]],
  };
  for (const [what, stored] of Object.entries(ended)) {
    it(`ends the timer that 0.2.0 stored for ${what}, with no failure`, async () => {
      const { failures, run, world } = await upgraded(...stored);
      expect([await run(), await failures(), world.errors, world.wakeUps.size]).toEqual([0, [], [], 0]);
    });
  }

  it("parks a timer of 0.2.0 whose record is missing for no known reason", async () => {
    const { failures, run } = await upgraded(undefined, {}, [{ move: "expire" }, { move: "expire" }]);
    expect([await run(), await failures()]).toMatchObject([0, [{ state: "parked", code: "NOT_FOUND" }]]);
  });
}
