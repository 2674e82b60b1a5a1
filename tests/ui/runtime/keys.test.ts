import { describe, expect, it } from "#testing";
import { createKit, initKit, memoryLedger } from "@afford/chat-kit";
import { createEnvelopeStore } from "@afford/chat-kit/app";
import { z } from "zod";

/** A card on an account, over a network that can lose an answer or send a call twice. */
async function card({ idempotencyKey = undefined, confirm = undefined, ...options } = {}) {
  const row = { id: "a1", state: "open" as "open" | "paused", version: 1, view: { paid: 0 } };
  const save = (change) => structuredClone(Object.assign(row, change, { version: row.version + 1 }));
  const account = initKit<null, unknown>().defineResource({
    name: "account",
    states: ["open", "paused"],
    view: z.object({ paid: z.int() }),
    load: () => structuredClone(row),
    transitions: {
      tip: {
        from: "open",
        title: "Tip",
        idempotencyKey,
        confirm,
        input: z.strictObject({ cents: z.int() }),
        execute: ({ cents }) => save({ view: { paid: row.view.paid + cents } }),
      },
      pause: { from: "open", to: "paused", title: "Pause", execute: () => save({ state: "paused" }) },
      resume: { from: "paused", to: "open", title: "Resume", execute: () => save({ state: "open" }) },
    },
  });
  const kit = createKit({ resources: [account], ctx: null, principal: () => "me", onError() {}, ...options });
  const network = { loses: false, resends: false, isDown: false };
  const store = createEnvelopeStore({
    list: kit.list,
    async call(name, args) {
      if (network.resends) await kit.call(name, args).catch(() => {});
      const result = await kit.call(name, args);
      if (!network.loses && !network.isDown) return result;
      network.loses = false;
      throw new Error("socket hang up");
    },
  });
  await store.act({ capability: "account_get", title: "", args: { id: "a1" } });

  async function press(title: string, input = {}) {
    const action = store.getSnapshot().envelope!.allowed_next_actions.find((offer) => offer.title === title)!;
    await store.act(action, input);
    const { error } = store.getSnapshot();
    if (error?.code === "CONFIRMATION_REQUIRED") await store.act(error.allowed_next_actions![0]);
    return store.getSnapshot();
  }
  return { row, kit, network, press, store };
}

const TIP = ["Tip", { cents: "5" }] as const;

describe("a card's write", () => {
  const setups = {
    "with no key declared": {},
    "with a required key": { idempotencyKey: "required" },
    "after a confirmation": { confirm: "Sure?" },
    "for a principal with no name": { principal: () => ({}), idempotencyKey: "optional", confirm: "Sure?" },
  };
  for (const [name, setup] of Object.entries(setups)) {
    it(`is made once when its answer is lost and the button is pressed again, ${name}`, async () => {
      const { row, network, press } = await card(setup);
      network.loses = true;
      expect((await press(...TIP)).error!.details).toEqual({ outcome: "unknown" });
      expect([(await press(...TIP)).error, row.view.paid]).toEqual([undefined, 5]);
      await press(...TIP);
      expect(row.view.paid).toBe(10);
    });

    it(`is made once, and shown as made, when the browser sends it twice, ${name}`, async () => {
      const { row, network, press } = await card(setup);
      network.resends = true;
      expect([(await press(...TIP)).error, row.view.paid]).toEqual([undefined, 5]);
    });
  }

  it("shows the record as it is now after a replay", async () => {
    const { kit, network, press } = await card();
    network.loses = true;
    await press(...TIP);
    await kit.call("account_tip", { id: "a1", cents: 100 });
    expect((await press(...TIP)).envelope.data).toEqual({ paid: 105 });
  });

  it("is a new write once the person has made a different one", async () => {
    const { row, network, press } = await card();
    network.loses = true;
    for (const cents of [10, 5, 10]) await press("Tip", { cents });
    expect(row.view.paid).toBe(25);
  });

  it("is a new write once the person has seen it in the record, and dismissed the warning", async () => {
    const { row, network, press, store } = await card();
    network.loses = true;
    await press(...TIP);
    store.dismiss();
    await press(...TIP);
    expect(row.view.paid).toBe(10);
  });

  it("is still made once if the warning is dismissed while the record can't be read", async () => {
    const { row, network, press, store } = await card();
    network.loses = network.isDown = true;
    await press(...TIP);
    store.dismiss();
    network.isDown = false;
    await press(...TIP);
    expect(row.view.paid).toBe(5);
  });

  it("is still made once if another write that lost its answer is tried again first", async () => {
    const { row, network, press } = await card();
    for (const cents of [10, 5]) {
      network.loses = true;
      await press("Tip", { cents });
    }
    for (const cents of [5, 10]) await press("Tip", { cents });
    expect(row.view.paid).toBe(15);
  });

  it("is a new move once the record has left the state and come back", async () => {
    const { row, network, press } = await card();
    network.loses = true;
    for (const title of ["Pause", "Resume", "Pause"]) await press(title);
    expect([row.state, row.version]).toEqual(["paused", 4]);
  });

  const noKeys = { ...memoryLedger() };
  const down = {
    ...noKeys,
    acquire: (name, holder) =>
      name.startsWith("key:") ? Promise.reject(new Error("down")) : noKeys.acquire(name, holder),
  };
  const cases = [
    ["full", memoryLedger({ maxKeys: 0 }), undefined, 5],
    ["full", memoryLedger({ maxKeys: 0 }), "optional", 5],
    ["full", memoryLedger({ maxKeys: 0 }), "required", 0],
    ["down", down, undefined, 5],
    ["down", down, "optional", 0],
  ] as const;
  for (const [trouble, ledger, idempotencyKey, paid] of cases) {
    it(`${paid ? "goes on" : "is refused"} on a ledger that is ${trouble}, where the key is ${idempotencyKey ?? "not declared"}`, async () => {
      const { row, press } = await card({ ledger, idempotencyKey });
      expect([(await press(...TIP)).error?.kind, row.view.paid]).toEqual([paid ? undefined : "ledger", paid]);
    });
  }
});
