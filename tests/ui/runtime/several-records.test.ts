import { describe, expect, it } from "#testing";
import { createEnvelopeStore } from "@afford/chat-kit/app";
import { createParcels } from "../../fixtures/parcels.ts";

async function showList() {
  const kit = createParcels();
  const calls: [string, object][] = [];
  const store = createEnvelopeStore({
    list: kit.list,
    call: (name, args) => (calls.push([name, args]), kit.call(name, args)),
  });
  const act = (name: string, args = {}) => store.act({ capability: `parcel_${name}`, title: name, args });
  await act("list");
  calls.length = 0;
  return { store, act, calls, shown: () => store.getSnapshot().envelope };
}

describe("a card's store, with several records", () => {
  it("keeps a bulk call's answer after a refusal, and goes back to a fresh list", async () => {
    const { store, act, calls, shown } = await showList();
    await act("send_many", { ids: ["p1", "p2"] });
    await act("send", { id: "p1" });
    expect(shown().refused).toMatchObject([{ id: "p2" }]);
    await store.back();
    expect(calls.slice(2)).toEqual([["parcel_list", {}]]);
    expect(shown().items.map(({ state }) => state)).toEqual(["sent", "packed", "sent"]);
  });

  it("opens a record that a bulk call removed, with no call", async () => {
    const { store, act, calls, shown } = await showList();
    await act("forget_many", { ids: ["p3"] });
    await store.open(shown().items[0]);
    expect(shown()).toMatchObject({ id: "p3", removed: true });
    await store.back();
    expect(shown().items).toHaveLength(1);
    expect(calls).toHaveLength(1);
  });

  it("goes back from a query's own view to its record, and never puts that view in a list", async () => {
    const { store, act, shown } = await showList();
    await store.open(shown().items[0]);
    await act("postage", { id: "p1" });
    await act("postage", { id: "p1" });
    await store.back();
    expect(shown().data.weight).toBe(5);
    await store.back();
    await act("postage", { id: "p1" });
    await store.back();
    expect(shown().items[0].data.weight).toBe(5);
  });
});
