import { actingAs, memoryHistory } from "@afford/chat-kit";
import { runTimers } from "@afford/chat-kit/testing";
import { describe, expect, it } from "#testing";
import { bookings, failing, undoing } from "../../fixtures/bookings.ts";
import { inVirtualTime, sleep } from "../../support/clock.ts";
import { refusal } from "../../support/promises.ts";

const movesOf = ({ data }) => data.entries.map(({ capability, from, to }) => `${capability} ${from}>${to}`);

describe("a record's history", () => {
  it("has each write once, newest first, and nothing for a replay, a refusal or a failure", async () => {
    const { kit, call, world } = bookings();
    await call("create");
    world.hooks.pay = failing(1);
    await refusal(call("pay", { idempotency_key: "k" }));
    await call("pay", { idempotency_key: "k" }, { surface: "mcp" });
    expect((await call("pay", { idempotency_key: "k" })).replayed).toBe(true);
    await refusal(call("pay"));
    await runTimers(kit);

    const history = await call("history");
    expect(movesOf(history)).toEqual([
      "booking_send sending>sent",
      "booking_pay held>sending",
      "booking_create null>held",
    ]);
    expect(history.data.entries[1]).toEqual({
      at: expect.stringMatching(/Z$/),
      capability: "booking_pay",
      title: "Pay",
      from: "held",
      to: "sending",
      surface: "mcp",
      call_id: world.events.find(({ surface }) => surface === "mcp").callId,
    });
    expect([history.state, history.data.entries[0].surface, history.data.next_cursor]).toEqual([
      "sent",
      "timer",
      null,
    ]);
  });

  it("shows callers only where it says so, and a summary as one short line", async () => {
    const { kit, call, world } = bookings({
      resource: { history: { callers: true } },
      moves: {
        edit: {
          summary: ({ note }, { view }) => note === "throw" ? failing()() : `${view.note} to\n\0${note}`,
        },
      },
    });
    await call("create", { note: "old" });
    await call("edit", { note: "x".repeat(900) });
    await actingAs(kit, { tenant: "acme", id: "webhook" }).call("booking_edit", { id: "b1", note: "throw" });
    const [thrown, edited] = (await call("history")).data.entries;
    expect([edited.caller, edited.client_id, edited.summary.slice(0, 9)]).toEqual([
      "acme/ada",
      "chat-app",
      "old to xx",
    ]);
    expect(edited.summary.length).toBeLessThanOrEqual(500);
    expect([thrown.caller, thrown.summary, world.errors]).toEqual(["webhook", undefined, [
      "history: the provider is down",
    ]]);
  });

  it("is offered to, and read by, only those whom `load`, `when`, the scopes and `visible` allow", async () => {
    const { as, call } = bookings({
      resource: {
        history: { when: (_, { id }) => id !== "acme/bob" || { reason: "Not Bob" }, scopes: ["audit"] },
      },
      options: { visible: ({ name }, { id }) => name !== "booking_get" || id !== "acme/eve" },
    });
    await call("create");
    const readers = [as("acme/ada", ["audit"]), call, as("acme/bob", ["audit"]), as("acme/eve", ["audit"])];
    const isOffered = async (reader) =>
      (await reader("edit")).allowed_next_actions.some(({ capability }) => capability === "booking_history");
    expect(await Promise.all(readers.map(isOffered))).toEqual([true, false, false, false]);
    const refusals = await Promise.all(
      [...readers.slice(1), as("zen/ada", ["audit"])].map((one) => refusal(one("history"))),
    );
    expect(refusals.map(({ code }) => code)).toEqual(["FORBIDDEN", "FORBIDDEN", "FORBIDDEN", "NOT_FOUND"]);
    expect(refusals[1].message).toBe("Not Bob");
  });

  it("is apart for each tenant, starts afresh under a used id, and is kept by the id as the store spells it", async () => {
    const { as, call } = bookings();
    await call("create");
    await call("remove");
    await call("create");
    await as("zen/ada")("create");
    await call("edit", { id: "B1" });
    expect(movesOf(await call("history", { id: "B1" }))).toEqual([
      "booking_edit held>held",
      "booking_create null>held",
    ]);
    expect(movesOf(await call("history", { cursor: "3" }))).toEqual([]);
    expect(movesOf(await as("zen/ada")("history"))).toEqual(["booking_create null>held"]);
  });

  it("comes in pages, and refuses a cursor that is none", async () => {
    const { kit, call } = bookings();
    await call("create");
    for (let count = 0; count < 59; count++) await call("edit");
    const first = await call("history", { cursor: null });
    const older = first.allowed_next_actions.find(({ title }) => title === "Older entries");
    const second = await kit.call(older.capability, older.args, { token: "acme/ada" });
    expect([first, second].map(({ data }) => data.entries.length)).toEqual([50, 10]);
    expect((await call("history", { cursor: Number(older.args.cursor) })).data).toEqual(second.data);
    expect((await refusal(call("history", { cursor: "1; DROP" }))).message).toContain("`next_cursor`");
  });

  it("has a transaction's inner writes before the creation that they are part of, and none of a rollback", async () => {
    const { call, world } = bookings({ options: { transaction: undoing(() => world.rows) } });
    world.hooks.create = ({ call }, id) => call("booking_edit", { id });
    await call("create");
    world.hooks.pay = ({ call, id }) => call("booking_edit", { id }).then(failing());
    await refusal(call("pay"));
    const { data: { entries: [outer, inner] }, ...history } = await call("history");
    expect([inner.capability, inner.parent_id, outer.from]).toEqual(["booking_edit", outer.call_id, null]);
    expect([history.state, (await call("history")).data.entries.length]).toEqual(["held", 2]);
  });

  it("has a write after its inner call on the same record, in the order of their versions", async () => {
    const { call, world } = bookings({ options: { transaction: undoing(() => world.rows) } });
    await call("create");
    world.hooks.edit = () => ({ version: 2 });
    world.hooks.pay = ({ call, id }) => call("booking_edit", { id }).then(() => ({ version: 3 }));
    await call("pay");
    expect((await call("history")).data.entries.map(({ version }) => version)).toEqual([3, 2, undefined]);
  });

  it("hides an earlier record that the same write has removed, and no inner call on the new one", async () => {
    const { call, world } = bookings({ options: { transaction: undoing(() => world.rows) } });
    await call("create");
    world.hooks.create = ({ call }, id) => call("booking_edit", { id });
    world.hooks.pay = async ({ call, id }) =>
      void [await call("booking_remove", { id }), await call("booking_create", { id })];
    await call("pay");
    expect(movesOf(await call("history")).reverse())
      .toEqual(["booking_edit held>held", "booking_create null>held", "booking_pay held>sending"]);
  });

  it("has a write whose result was wrong, since that was made", async () => {
    const { call, world } = bookings();
    await call("create");
    world.hooks.edit = () => ({ view: { note: 7 } });
    expect((await refusal(call("edit"))).details.outcome).toBe("applied");
    world.rows.get("acme/b1").view = {};
    expect(movesOf(await call("history"))[0]).toBe("booking_edit held>held");
  });

  it("does not fail a write when its store is down, unless the store is in the write's transaction", async () => {
    const down = { append: failing() };
    const apart = bookings({ options: { history: { ...memoryHistory(), ...down } } });
    expect([(await apart.call("create")).state, apart.world.errors]).toEqual(["held", [
      "history: the provider is down",
    ]]);

    const { call, world } = bookings({
      options: {
        history: { ...memoryHistory(), within: () => down },
        transaction: undoing(() => world.rows, {}),
      },
    });
    expect([(await refusal(call("create"))).code, world.rows.size]).toEqual(["INTERNAL", 0]);
  });

  it("is bounded in memory by a count and by days, and can be erased", () =>
    inVirtualTime(async () => {
      const history = memoryHistory({ maxEntries: 3, keepDays: 1 });
      const { call } = bookings({ options: { history } });
      const count = async () => (await call("history")).data.entries.length;
      for (const name of ["create", "edit", "edit", "edit"]) await call(name);
      expect(await count()).toBe(3);
      await sleep(25 * 3_600_000);
      await call("edit");
      expect(await count()).toBe(1);
      await history.erase({ resource: "booking", id: "b1", idScope: "acme" });
      expect(await count()).toBe(0);
    }));
});
