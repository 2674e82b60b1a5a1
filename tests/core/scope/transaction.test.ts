import { describe, expect, it } from "#testing";
import { createKit, defineResource, memoryLedger } from "@afford/chat-kit";
import { race } from "@afford/chat-kit/testing";
import { z } from "zod";
import { seed, store } from "../../fixtures/store.ts";
import { gate, refusal } from "../../support/promises.ts";

/** A store whose transaction is `around`, which is given a function that runs the write once on a copy. */
function withTransaction(around, ship = {}) {
  const made = store({
    ship,
    options: {
      transaction: (run, about) =>
        around(() => run({ ctx: { data: structuredClone(made.world.data) } }), about),
    },
  });
  return { ...made, ship: () => made.kit.call("order_ship", { id: "o1", idempotency_key: "k" }) };
}

const failure = (code?: string) => Object.assign(new Error("the driver's own words"), { code });

describe("a transaction of the author's", () => {
  it("rolls back a result that fails its check, and neither charges it nor spends its key", async () => {
    const { kit, world } = store();
    world.hooks.order_ship = ({ current }) => current.view = {};
    const ship = () => kit.call("order_ship", { id: "o1", idempotency_key: "k" });
    expect((await refusal(ship())).details).toEqual({ error_id: expect.any(String) });
    expect([world.data, world.log]).toEqual([seed(), ["order_ship o1"]]);
    world.hooks = {};
    expect([(await ship()).replayed, (await ship()).replayed]).toEqual([undefined, true]);
  });

  it("may run the write again, with one effectKey and one charge", async () => {
    const [told, effectKeys] = [new Set<string>(), [] as string[]];
    const { world, ship } = withTransaction((
      run,
      { capability, principal },
    ) => (told.add(`${capability} ${principal}`), run().then(run)));
    world.hooks.order_ship = ({ effectKey }) => effectKeys.push(effectKey);
    await ship();
    expect([[...told], effectKeys]).toEqual([["order_ship ada"], [effectKeys[0], effectKeys[0]]]);
    expect(world.log).toEqual(["order_ship o1", "order_ship o1", "charge order_ship"]);
  });

  it("is unknown, charged and not made again when its commit gets no answer", async () => {
    const { world, ship } = withTransaction((run) => run().then(() => Promise.reject(failure("ECONNRESET"))));
    const errors = [await refusal(ship()), await refusal(ship())];
    expect(errors.map(({ code, details }) => [code, details!.outcome])).toEqual([["INTERNAL", "unknown"], [
      "INTERNAL",
      "unknown",
    ]]);
    expect([world.log, JSON.stringify(errors)]).toEqual([
      ["order_ship o1", "charge order_ship"],
      expect.not.stringContaining("driver"),
    ]);
  });

  it("is not applied when the database refuses its commit, also through an ORM's error", async () => {
    for (const error of [failure("23505"), new Error("Failed query", { cause: failure("40001") })]) {
      const { world, ship } = withTransaction((run) => run().then(() => Promise.reject(error)));
      for (const _ of [1, 2]) expect((await refusal(ship())).details!.outcome).toBeUndefined();
      expect(world.log).toEqual(["order_ship o1", "order_ship o1"]);
    }
  });

  it("fails the call if it never runs the write, or swallows its failure", async () => {
    const idle = withTransaction(() => {});
    await refusal(idle.ship());
    const deaf = withTransaction((run) => run().catch(() => {}));
    deaf.world.hooks.order_ship = () => Promise.reject(new Error("boom"));
    await refusal(deaf.ship());
    expect([idle.world.errors, deaf.world.errors]).toEqual([[expect.stringContaining("must call `run`")], [
      "boom",
    ]]);
  });

  it("gives its ctx to load, locks and guard, also in a replay and in a bulk call, and not to the entitlement", async () => {
    const seen = new Set<string>();
    const see = (hook: string, ctx) => seen.add(`${hook} ${ctx}`);
    const record = { state: "on", view: {} };
    const lamp = defineResource({
      name: "lamp",
      states: ["on"],
      view: z.object({}),
      load: (_, { ctx }) => see("load", ctx) && record,
      transitions: {
        touch: {
          from: "on",
          title: "Touch",
          bulk: { confirm: () => false },
          locks: (_, { ctx }) => see("locks", ctx) && [{ resource: "lamp", id: "other" }],
          guard: (_, { ctx }) => !!see("guard", ctx),
          execute: (_, { ctx }) => see("execute", ctx) && record,
        },
      },
    });
    const kit = createKit({
      resources: [lamp],
      ctx: "outside",
      principal: () => "me",
      ledger: memoryLedger(),
      transaction: (run) => run({ ctx: "inside" }),
      entitlement: {
        assert: ({ ctx }) => see("assert", ctx) && { ok: true },
        settle: ({ ctx }) => see("settle", ctx),
      },
    });
    await race(3, () => kit.call("lamp_touch", { id: "l", idempotency_key: "k" }));
    await kit.call("lamp_touch_many", { ids: ["a", "b"] });
    expect([...seen].sort())
      .toEqual([
        "assert outside",
        "execute inside",
        "guard inside",
        "load inside",
        "locks inside",
        "settle outside",
      ]);
  });

  it("is not waited for by a caller who aborts before it begins, and then writes nothing", async () => {
    const [begin, ended, controller] = [gate(), gate(), new AbortController()];
    const { kit, world } = withTransaction((
      run,
    ) => (controller.abort(), begin.opened.then(run).finally(ended.open)));
    expect((await refusal(kit.call("order_ship", { id: "o1" }, {}, { signal: controller.signal }))).kind)
      .toBe("aborted");
    begin.open();
    await ended.opened;
    expect(world.log).toEqual([]);
  });

  it("is not begun for a read, or for a write with `transaction: false`", async () => {
    const { kit, world, ship } = withTransaction(() => Promise.reject(new Error("begun")), {
      transaction: false,
    });
    await Promise.all([ship(), kit.call("order_tax", { id: "o2" })]);
    expect([world.data.order.o1.state, world.errors]).toEqual(["shipped", []]);
  });
});
