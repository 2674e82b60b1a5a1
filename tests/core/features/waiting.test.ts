import { memoryHistory, memoryLedger, memoryScheduler } from "@afford/chat-kit";
import { createHttpFetchHandler } from "@afford/chat-kit/http";
import { connectKit } from "@afford/chat-kit/remote";
import { runTimers } from "@afford/chat-kit/testing";
import { describe, expect, it } from "#testing";
import { bookings } from "../../fixtures/bookings.ts";
import { inVirtualTime, sleep } from "../../support/clock.ts";
import { gate, refusal } from "../../support/promises.ts";

/** A booking that is being sent. */
async function sending(setup = {}) {
  const made = bookings(setup);
  await made.call("create");
  return { ...made, paid: await made.call("pay") };
}

/** How long a promise takes on the virtual clock, in whole seconds rounded up. */
async function timed(promise) {
  const start = Date.now();
  return { result: await promise, seconds: Math.ceil((Date.now() - start) / 1000) };
}

describe("a wait", () => {
  it("is offered in a working state only, with the stamp that every envelope carries", async () => {
    const { kit, call, paid } = await sending();
    const poll = ({ allowed_next_actions }) => allowed_next_actions.find(({ intent }) => intent === "poll");
    expect(poll(paid)).toEqual({
      capability: "booking_wait",
      title: "Wait",
      intent: "poll",
      args: { id: "b1", since: paid.stamp },
    });
    expect([(await call("get")).stamp, (await call("history")).stamp]).toEqual([paid.stamp, paid.stamp]);
    expect(kit.describe("booking_pay", paid)).toContain(paid.stamp);
    expect(kit.get("booking_get").working).toEqual({ states: ["sending"], cancel: "booking_cancel" });
    expect(poll(await call("cancel"))).toBeUndefined();
  });

  it("is offered beside a cancel that no step of the job makes stale", async () => {
    const { call, world } = await sending();
    world.rows.get("acme/b1").version = 1;
    const offered = (await call("get")).allowed_next_actions.filter(({ args }) => "if_version" in args);
    expect(offered.map(({ title }) => title)).toEqual(["Edit", "Send"]);
  });

  it("with no `since` lasts until the work ends, and with one until any change", () =>
    inVirtualTime(async () => {
      const { kit, call, paid } = await sending();
      const waits = [call("wait", { since: "" }), call("wait", { id: "B1", since: paid.stamp })].map(timed);
      await sleep(3000);
      await call("edit", { note: "half way" });
      await sleep(4000);
      await runTimers(kit);
      expect((await Promise.all(waits)).map(({ result, seconds }) => [result.state, seconds])).toEqual([[
        "sent",
        7,
      ], ["sending", 3]]);
      expect((await timed(call("wait"))).seconds).toBe(0);
    }));

  it("answers after 20 seconds, charged once, whatever another tenant or a volatile field does", () =>
    inVirtualTime(async () => {
      const charged: string[] = [];
      const { as, call, paid } = await sending({
        resource: { fields: { note: { volatile: true } } },
        options: { entitlement: { assert: ({ capability }) => (charged.push(capability), { ok: true }) } },
      });
      const wait = timed(call("wait", { since: paid.stamp }));
      await sleep(1000);
      await as("zen/ada")("create");
      await call("edit", { note: "tick" });
      const { result, seconds } = await wait;
      expect([seconds, result.stamp, result.data.note]).toEqual([20, paid.stamp, "tick"]);
      expect(charged.filter((name) => name === "booking_wait")).toHaveLength(1);
    }));

  it("hears of another instance's write through one feed, which costs the same for 1,000 waiters", () =>
    inVirtualTime(async () => {
      const store = memoryHistory();
      let asked = 0;
      const history = { ...store, changesSince: (position) => (asked++, store.changesSince(position)) };
      const [here, there] = [await sending({ options: { history } }), bookings({ options: { history } })];
      there.world.rows = here.world.rows;
      const waits = Promise.all(Array.from({ length: 1000 }, (_, index) => here.as(`acme/${index}`)("wait")));
      await sleep(1000);
      [asked, here.world.loads] = [0, 0];
      await sleep(10_000);
      expect([asked, here.world.loads]).toEqual([40, 0]);
      await sleep(100).then(() => there.call("cancel"));
      const { result, seconds } = await timed(waits);
      expect([seconds, new Set(result.map(({ state }) => state))]).toEqual([1, new Set(["cancelled"])]);
    }));

  const unfed = {
    "there is no history": { resource: { history: false } },
    "the history is in memory beside a durable ledger": {
      // The copy has the ledger's methods, and not the symbol that says that it is in memory.
      options: { ledger: Object.fromEntries(Object.entries(memoryLedger())), scheduler: memoryScheduler() },
    },
    "the feed is down": {
      options: { history: { ...memoryHistory(), changesSince: () => Promise.reject(new Error("down")) } },
    },
  };
  for (const [where, setup] of Object.entries(unfed)) {
    it(`polls \`load\` where ${where}`, () =>
      inVirtualTime(async () => {
        const { call, world } = await sending(setup);
        const wait = call("wait");
        await sleep(2100);
        world.rows.get("acme/b1").state = "sent";
        expect((await timed(wait)).seconds).toBe(1);
      }));
  }

  it("tells a caller who can't load the record nothing, and ends when a record is removed", () =>
    inVirtualTime(async () => {
      const { as, call } = bookings();
      const { stamp: since } = await call("create");
      expect(await timed(refusal(as("zen/ada")("wait", { since })))).toMatchObject({
        seconds: 0,
        result: { code: "NOT_FOUND" },
      });
      const wait = timed(refusal(call("wait", { since })));
      await sleep(1000);
      await call("remove");
      expect(await wait).toMatchObject({ seconds: 1, result: { code: "NOT_FOUND" } });
      expect((await refusal(call("wait", { since: 3 }))).message).toContain("`stamp`");
    }));

  it("answers at once past 2,000 waiters, and frees the place of one that is cancelled", () =>
    inVirtualTime(async () => {
      const { as, call } = await sending();
      const stop = new AbortController();
      const cancelled = refusal(call("wait", {}, { signal: stop.signal }));
      const others = Promise.all(Array.from({ length: 1999 }, (_, index) => as(`acme/${index}`)("wait")));
      await sleep(1000);
      expect((await timed(call("wait"))).seconds).toBe(0);
      stop.abort();
      expect((await cancelled).kind).toBe("aborted");
      expect((await timed(call("wait"))).seconds).toBe(20);
      await others;
    }));

  it("gives one caller 100 places, leaves the others theirs, and frees them afterwards", () =>
    inVirtualTime(async () => {
      const { as, call } = await sending();
      const waits = Promise.all(Array.from({ length: 150 }, () => timed(call("wait"))));
      await sleep(1000);
      expect((await timed(as("acme/bob")("wait"))).seconds).toBe(20);
      expect((await waits).map(({ seconds }) => seconds)).toEqual([
        ...Array(100).fill(20),
        ...Array(50).fill(0),
      ]);
      expect((await timed(call("wait"))).seconds).toBe(20);
    }));

  it("shares one load among a caller's waits, after a write and at each poll", () =>
    inVirtualTime(async () => {
      async function loadsWith(count: number, history: boolean) {
        const { call, world } = await sending({ resource: { history } });
        const waits = Promise.all(Array.from({ length: count }, () => call("wait")));
        await sleep(100);
        world.loads = 0;
        for (const note of "abcde") await call("edit", { note }).then(() => sleep(1100));
        await call("cancel");
        expect(new Set((await waits).map(({ state }) => state))).toEqual(new Set(["cancelled"]));
        return world.loads;
      }
      for (const history of [true, false]) {
        expect(await loadsWith(100, history)).toBe(await loadsWith(1, history));
      }
    }));

  it("shares no load with another caller, who may have lost access", () =>
    inVirtualTime(async () => {
      let row = { state: "held", view: {} };
      const load = (_, { principal }) => row.state === "sent" && principal.id === "acme/bob" ? null : row;
      const { as, call } = await sending({ resource: { history: false, load } });
      row = { ...row, state: "sending" };
      const waits = Promise.all([call("wait"), refusal(as("acme/bob")("wait"))]);
      await sleep(1200);
      row = { ...row, state: "sent" };
      expect(await waits).toMatchObject([{ state: "sent" }, { code: "NOT_FOUND" }]);
    }));

  for (const [when, silentCall] of Object.entries({ "as the feed starts": 1, "later": 3 })) {
    it(`hears of another instance's write within ten seconds if the history goes silent ${when}`, () =>
      inVirtualTime(async () => {
        const store = memoryHistory();
        let calls = 0;
        const changesSince = (position) =>
          ++calls === silentCall ? gate().opened : store.changesSince(position);
        const options = { history: { ...store, changesSince } };
        const [here, there] = [await sending({ options }), bookings({ options })];
        there.world.rows = here.world.rows;
        for (const [note, limit] of [["first", 10], ["second", 2]]) {
          const wait = timed(here.call("wait", { since: (await here.call("get")).stamp }));
          await sleep(1000).then(() => there.call("edit", { note }));
          const { result, seconds } = await wait;
          expect([result.data.note, seconds <= limit]).toEqual([note, true]);
        }
        expect(here.world.errors).toEqual([expect.stringContaining("The history did not answer")]);
      }));
  }

  it("notices another instance's write if `memoryHistory()` is passed beside a durable ledger", () =>
    inVirtualTime(async () => {
      const ledger = Object.fromEntries(Object.entries(memoryLedger()));
      const instance = () => ({ options: { ledger, history: memoryHistory() } });
      const [here, there] = [await sending(instance()), bookings(instance())];
      there.world.rows = here.world.rows;
      const wait = here.call("wait");
      await sleep(2100).then(() => there.call("cancel"));
      expect(await timed(wait)).toMatchObject({ seconds: 1, result: { state: "cancelled" } });
    }));

  it("works behind an edge, and answers at once when its server closes", async () => {
    const { kit, world, call } = await sending();
    const handler = createHttpFetchHandler(kit, { auth: () => ({ token: "acme/ada" }), lint: false });
    const remote = await connectKit({
      baseUrl: "http://localhost/api/kit",
      fetch: (url, init) => handler(new Request(url, init)),
    });
    const loaded = () => new Promise((resolve) => world.hooks.load = resolve);

    const first = remote.call("booking_wait", { id: "b1" });
    await loaded();
    await call("cancel");
    const { state, stamp: since } = await first;
    expect(state).toBe("cancelled");

    const second = remote.call("booking_wait", { id: "b1", since });
    await loaded();
    await handler.close();
    expect((await second).stamp).toBe(since);
    expect(world.events.at(-1).durationMs).toBeLessThan(9000);
  });
});
