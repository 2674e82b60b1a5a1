import { describe, expect, it } from "#testing";
import { ChatKitError } from "@afford/chat-kit";
import { createEnvelopeStore } from "@afford/chat-kit/app";
import { ADA, count, invoices } from "../../fixtures/invoices.ts";
import { inVirtualTime, sleep } from "../../support/clock.ts";
import { gate } from "../../support/promises.ts";

/** Runs a test in virtual time, with a store that shows an invoice, or the list if there is no id. */
function withStore(id: string | undefined, test: (card: ReturnType<typeof createCard>) => Promise<void>) {
  return () =>
    inVirtualTime(async () => {
      const card = createCard();
      await card.store.act({
        capability: id ? "invoice_get" : "invoice_list",
        title: "",
        args: id ? { id } : {},
      });
      card.calls.length = 0;
      await test(card).finally(card.store.close);
    });
}

function createCard() {
  const { kit, world } = invoices();
  const calls: string[] = [];
  /** What happens to the answer of a capability on its way back. */
  const onAnswer: Record<string, () => unknown> = {};
  const store = createEnvelopeStore({
    list: kit.list,
    async call(name, args) {
      const action = name.replace("invoice_", "");
      calls.push(action);
      const result = await kit.call(name, args, ADA);
      await onAnswer[action]?.();
      return result;
    },
  });
  const now = store.getSnapshot;
  const press = (action: string) =>
    store.act(
      now().envelope.allowed_next_actions.find(({ capability }) => capability === `invoice_${action}`),
    );
  const rows = () => now().envelope.items.map(({ id, state }) => `${id} ${state}`);
  return { kit, world, store, calls, onAnswer, now, press, rows };
}

const refuseWith = (code: string) => () => Promise.reject(new ChatKitError(code, "No"));

describe("a card's store", () => {
  it("starts empty, and tells a listener of each change until it unsubscribes", async () => {
    const { store, now } = createCard();
    const statuses = [now().status];
    const unsubscribe = store.subscribe(() => statuses.push(now().status));
    for (const id of ["i1", "none"]) await store.act({ capability: "invoice_get", title: "", args: { id } });
    unsubscribe();
    store.dismiss();
    expect(statuses).toEqual(["empty", "acting", "ready", "acting", "error"]);
    expect(now()).toMatchObject({ status: "ready", envelope: { id: "i1" } });
  });

  it(
    "runs one action at a time",
    withStore("i2", async ({ calls, now, press }) => {
      const first = press("note");
      expect(now()).toMatchObject({ status: "acting", pending: { capability: "invoice_note" } });
      expect(await press("pay")).toBe(undefined);
      expect([(await first).state, now().pending, calls]).toEqual(["sent", undefined, ["note"]]);
    }),
  );

  it(
    "reads a stale record again, and shows the refusal",
    withStore("i2", async ({ kit, calls, now, press }) => {
      await kit.call("invoice_note", { id: "i2" }, ADA);
      await press("pay");
      expect(now()).toMatchObject({ error: { code: "CONFLICT" }, envelope: { state: "sent", version: 2 } });
      await press("pay");
      expect([now().error, now().envelope.state, calls]).toEqual([undefined, "paid", ["pay", "get", "pay"]]);
    }),
  );

  it(
    "takes the state from a refusal if the record can't be read",
    withStore("i2", async (card) => {
      card.world.rows.get("i2").state = "paid";
      card.onAnswer.get = refuseWith("UNAVAILABLE");
      await card.press("pay");
      expect(card.now().envelope).toMatchObject({ state: "paid", allowed_next_actions: [] });
    }),
  );

  it(
    "writes only after a confirmation",
    withStore("i2", async ({ world, store, now, press }) => {
      await press("settle");
      store.dismiss();
      expect([now().status, count(world, "execute")]).toEqual(["ready", 0]);
      await press("settle");
      expect(now().error).toMatchObject({ code: "CONFIRMATION_REQUIRED" });
      await store.act(now().error.allowed_next_actions[0]);
      expect([now().status, now().envelope.state, count(world, "execute")]).toEqual(["ready", "paid", 1]);
    }),
  );

  it(
    "ignores answers and actions once it is closed",
    withStore("i2", async ({ store, calls, now, press }) => {
      const noting = press("note");
      store.close();
      const closed = now();
      await noting;
      await sleep(60_000);
      expect(now()).toBe(closed);
      expect(calls).toEqual(["note"]);
    }),
  );

  it(
    "neither polls nor acts once it is closed",
    withStore("i2", async ({ store, calls, press }) => {
      store.close();
      await press("pay");
      await sleep(60_000);
      expect(calls).toEqual([]);
    }),
  );
});

describe("a store's polling", () => {
  it(
    "slows down to once in 15 seconds",
    withStore("i2", async ({ onAnswer }) => {
      const times = [Date.now()];
      onAnswer.status = () => times.push(Date.now());
      await sleep(70_000);
      const pauses = times.slice(1).map((time, index) => time - times[index]);
      expect([pauses.slice(0, 3), pauses.slice(-2)]).toEqual([[1000, 1500, 2250], [15_000, 15_000]]);
    }),
  );

  it(
    "ends with no error when the work is over",
    withStore("i2", async ({ kit, calls, now }) => {
      await kit.call("invoice_pay", { id: "i2" }, ADA);
      await sleep(60_000);
      expect([now().status, now().envelope.state, calls]).toEqual(["ready", "paid", ["status", "get"]]);
    }),
  );

  it(
    "goes on after a temporary error, and stops at any other",
    withStore("i2", async ({ calls, onAnswer, now }) => {
      onAnswer.status = refuseWith("UNAVAILABLE");
      await sleep(3000);
      expect([now().status, calls.length]).toEqual(["ready", 2]);
      onAnswer.status = refuseWith("UNAUTHENTICATED");
      await sleep(60_000);
      expect([now().error.code, calls.length]).toEqual(["UNAUTHENTICATED", 3]);
    }),
  );

  it(
    "never lets a slow answer undo an action",
    withStore("i2", async ({ calls, onAnswer, now, press }) => {
      const slow = gate();
      onAnswer.status = () => slow.opened;
      await sleep(10_000);
      await press("pay");
      slow.open();
      await sleep(1);
      expect([now().envelope.state, calls]).toEqual(["paid", ["status", "pay"]]);
    }),
  );
});

describe("a store's list", () => {
  it(
    "grows by a page, and keeps its pages when a record in it changes",
    withStore(undefined, async (card) => {
      const { store, calls, now, press, rows } = card;
      await press("list");
      expect([rows(), now().previous]).toEqual([["i1 draft", "i2 sent", "i3 draft"], undefined]);
      await store.open(now().envelope.items[0]);
      await press("send");
      expect(now().previous.items.length).toBe(3);
      await store.back();
      expect([rows(), calls]).toEqual([["i1 sent", "i2 sent", "i3 draft"], ["list", "get", "send"]]);
    }),
  );

  it(
    "is read again on the way back from a create",
    withStore(undefined, async ({ store, calls, now, rows }) => {
      await store.act({ capability: "invoice_create", title: "", args: {} }, { payee: "Bo", cents: 5 });
      expect(now().envelope.id).toBe("i4");
      await store.back();
      expect([rows().length, calls]).toEqual([2, ["create", "list"]]);
    }),
  );

  it(
    "opens its own copy of a record that the caller may not get",
    withStore(undefined, async (card) => {
      card.onAnswer.get = refuseWith("FORBIDDEN");
      const [item] = card.now().envelope.items;
      await card.store.open(item);
      expect([card.now().status, card.now().envelope]).toEqual(["ready", item]);
    }),
  );
});
