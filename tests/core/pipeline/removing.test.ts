import { describe, expect, it } from "#testing";
import { createKit, initKit } from "@afford/chat-kit";
import { createEnvelopeStore } from "@afford/chat-kit/app";
import { z } from "zod";
import { refusal } from "../../support/promises.ts";
import { SURFACES } from "../../support/surfaces.ts";

function notes() {
  const rows = new Map(
    ["n1", "n2"].map((id) => [id, { id, state: "open" as const, view: { text: id }, version: 1 }]),
  );
  const note = initKit<null, string>().defineResource({
    name: "note",
    states: ["open"],
    view: z.object({ text: z.string() }),
    load: (id) => rows.get(id.toLowerCase()),
    list: { title: "Notes", execute: () => ({ items: [...rows.values()] }) },
    transitions: {
      delete: {
        from: "open",
        title: "Delete",
        removes: true,
        execute: (_, { id, current: { state, view } }) => (rows.delete(id), { state, view }),
      },
    },
  });
  return { rows, kit: createKit({ resources: [note], ctx: null, principal: (auth) => auth?.token ?? "me" }) };
}

describe("a transition that removes its record", () => {
  for (const [name, open] of Object.entries(SURFACES)) {
    it(`answers with the last view, and replays that with no record to load: ${name}`, async () => {
      const surface = await open(notes().kit);
      const remove = (token = "ada") =>
        surface.call("note_delete", { id: "N1", idempotency_key: "k" }, token);
      const [first, again, other] = [await remove(), await remove(), await remove("bob")];
      await surface.close();
      expect(first.body).toMatchObject({
        id: "n1",
        removed: true,
        data: { text: "n1" },
        allowed_next_actions: [],
      });
      expect(first.text).toContain('"removed":true');
      expect(again.body).toEqual({ ...first.body, replayed: true });
      expect(other.body.error.code).toBe("NOT_FOUND");
    });
  }

  it("does not replay for another record", async () => {
    const { kit, rows } = notes();
    await kit.call("note_delete", { id: "N1", idempotency_key: "k" });
    expect((await kit.call("note_delete", { id: "n1", idempotency_key: "k" })).replayed).toBe(true);
    expect((await refusal(kit.call("note_delete", { id: "n2", idempotency_key: "k" }))).kind).toBe(
      "key_reused",
    );
    expect([...rows.keys()]).toEqual(["n2"]);
  });

  it("takes the record out of the list that a card goes back to", async () => {
    const store = createEnvelopeStore(notes().kit);
    const list = await store.act({ capability: "note_list", title: "", args: {} });
    await store.open(list.items[0]);
    await store.act(store.getSnapshot().envelope!.allowed_next_actions[0]);
    await store.back();
    expect(store.getSnapshot().envelope.items.map(({ id }) => id)).toEqual(["n2"]);
  });
});
