import { describe, expect, it } from "#testing";
import { createTestClient } from "@afford/chat-kit/testing";
import { z } from "zod";
import { seed, store } from "../../fixtures/store.ts";
import { refusal } from "../../support/promises.ts";
import { direct, SURFACES } from "../../support/surfaces.ts";

const outcomeOf = (
  { items, refused },
) => [items.map(({ id }) => id), refused.map(({ id, error }) => `${id} ${error.code}`)];
const agree = (kit, { allowed_next_actions: [{ capability, args }] }) => kit.call(capability, args);

describe("a bulk call", () => {
  for (const [name, open] of Object.entries(SURFACES)) {
    it(`runs each record once and in order, and reports each refusal: ${name}`, async () => {
      const { kit, world } = store();
      const surface = await open(kit);
      const { body, text } = await surface.call(
        "order_ship_many",
        { ids: ["O2", "o3", "o9", "o1", "o2"] },
        "ada",
      ).finally(surface.close);
      expect(outcomeOf(body)).toEqual([["o2", "o1"], ["o3 ILLEGAL_TRANSITION", "o9 NOT_FOUND"]]);
      expect(world.log).toEqual(["order_ship o2", "charge order_ship", "order_ship o1", "charge order_ship"]);
      expect(text).toContain('{"id":"o9","error":{"code":"NOT_FOUND"');
    });
  }

  it("is offered by a list, with the ids that offer the transition, and is hidden with it", async () => {
    const offered = async (kit, token: string) =>
      (await kit.call("order_list", {}, { token })).allowed_next_actions.slice(1);
    expect(await offered(store().kit, "ada")).toEqual([
      { capability: "order_refund_many", title: "Refund several", args: { ids: ["o1", "o2"] } },
      { capability: "order_ship_many", title: "Ship several", args: { ids: ["o1", "o2"] } },
    ]);
    expect(await offered(store().kit, "clerk")).toHaveLength(1);
    for (
      const setup of [{ options: { visible: ({ name }) => name !== "order_ship" } }, {
        ship: { scopes: ["ship"] },
      }]
    ) {
      const { kit } = store(setup);
      expect(await offered(kit, "ada")).toHaveLength(1);
      expect((await refusal(kit.call("order_ship_many", { ids: ["o1"] }))).code).toBe("FORBIDDEN");
    }
    expect(store({ ship: { internal: true } }).kit.get("order_ship_many")).toBeUndefined();
  });

  it("reads its ids as models send them, and refuses none or too many", async () => {
    const call = (args) =>
      direct(store().kit).call("order_ship_many", args, "ada").then(({ body }) =>
        body.error?.message ?? outcomeOf(body)[0]
      );
    for (const ids of ["o1", '["o1"]']) expect(await call({ ids })).toEqual(["o1"]);
    expect(await call({ ids: [] })).toBe("ids: expected 1 to 100 ids, received 0");
    expect(await call({ ids: Array(101).fill("o1") })).toBe("ids: expected 1 to 100 ids, received 101");
    expect(await call({ ids: ["o1", " ", {}] })).toBe(
      "ids.1: expected an id, received a blank; ids.2: expected a string, received an object",
    );
    expect(await call({ id: "o1" })).toBe('ids: required, expected an array. There is no argument "id"');
  });

  it("asks one question, made of the records' own, and again if one has changed", async () => {
    const { kit, world } = store();
    const asked = await refusal(kit.call("order_refund_many", { ids: ["o1", "o2", "o3"], cents: 60 }));
    expect([asked.message, world.log]).toEqual(["Refund: 2 records.\no1, o2: Refund 60 cents?", []]);
    world.data.order.o2.view.cents++;
    const again = await refusal(agree(kit, asked));
    expect([again.code, again.details!.changed]).toEqual(["CONFIRMATION_REQUIRED", true]);
    expect(outcomeOf(await agree(kit, again))).toEqual([["o1", "o2"], ["o3 ILLEGAL_TRANSITION"]]);
    expect(outcomeOf(await kit.call("order_refund_many", { ids: ["o1"], cents: 1 }))).toEqual([["o1"], []]);
  });

  it("asks its own question through the client, and refuses a record that changes while the others run", async () => {
    const confirm = ({ ids }, records) => `Ship ${records.map(({ id }) => id)} of ${ids.length}?`;
    const { kit, world } = store({ ship: { bulk: { confirm } } });
    world.hooks.order_ship = ({ ctx }) => ctx.data.order.o2.version++;
    const questions: string[] = [];
    const client = await createTestClient(kit, {
      tools: "grouped",
      onConfirm: (question) => (questions.push(question), "accept"),
    });
    const { structuredContent } = await client.call("order", { action: "ship_many", ids: ["o1", "o2", "o3"] })
      .finally(client.close);
    expect([questions, outcomeOf(structuredContent)]).toEqual([["Ship o1,o2 of 3?"], [["o1"], [
      "o2 CONFLICT",
      "o3 ILLEGAL_TRANSITION",
    ]]]);
    expect(structuredContent.refused[1].error.allowed_next_actions[0]).toMatchObject({
      capability: "order",
      args: { action: "tax" },
    });
  });

  it("runs with no question if its own `confirm` returns false, on the records that this was said of", async () => {
    const { kit, world } = store({ ship: { confirm: "Ship it?", bulk: { confirm: () => false } } });
    expect(outcomeOf(await kit.call("order_ship_many", { ids: ["o1", "o2", "o3"] })))
      .toEqual([["o1", "o2"], ["o3 ILLEGAL_TRANSITION"]]);

    world.data = seed();
    world.hooks.order_ship = ({ ctx }) => ctx.data.order.o2.view.cents *= 100;
    expect(outcomeOf(await kit.call("order_ship_many", { ids: ["o1", "o2"] }))).toEqual([["o1"], [
      "o2 CONFLICT",
    ]]);
  });

  it("repeats no record under its key, tries the refused ones again, and does not ask twice", async () => {
    const { kit, world } = store();
    const asked = await refusal(
      kit.call("order_refund_many", { ids: ["o1", "O1", "o2"], cents: 60, idempotency_key: "k" }),
    );
    world.hooks.order_refund = ({ id }) => id === "o2" && Promise.reject(new Error("bank down"));
    expect(outcomeOf(await agree(kit, asked))).toEqual([["o1"], ["o2 INTERNAL"]]);
    world.hooks = {};
    const { items } = await agree(kit, asked);
    expect(items.map(({ replayed, data }) => [replayed, data.cents])).toEqual([[true, 40], [undefined, 840]]);
    expect(
      (await refusal(kit.call("order_refund_many", { ids: ["o2"], cents: 1, idempotency_key: "k" }))).kind,
    ).toBe("key_reused");
  });

  it("reads its arguments no more often for many records than for one, since they may be large", async () => {
    async function readsFor(ids: string[]) {
      let reads = 0;
      const note = Object.create({ toJSON: () => (reads++, "a long text") });
      const { kit, world } = store({
        ship: { input: z.object({ note: z.unknown() }), confirm: "Ship it?", to: undefined, execute: keep },
      });
      for (const id of ids) world.data.order[id] = seed().order.o1;
      const args = { ids, note, idempotency_key: "k" };
      const [{ args: { confirm_token } }] =
        (await refusal(kit.call("order_ship_many", args))).allowed_next_actions;
      expect((await kit.call("order_ship_many", { ...args, confirm_token })).items).toHaveLength(ids.length);
      return reads;
    }
    const keep = (_, { current }) => current;
    expect(await readsFor(Array.from({ length: 30 }, (_, index) => `n${index}`))).toBe(
      await readsFor(["o1"]),
    );
  });

  it("reports progress, tells onCall of each record, and stops when its caller does", async () => {
    const { kit, world } = store();
    const [controller, reports] = [new AbortController(), [] as unknown[]];
    const onProgress = (report) => void (reports.push(report), controller.abort());
    const { refused } = await kit.call("order_ship_many", { ids: ["o1", "o2"] }, {}, {
      onProgress,
      signal: controller.signal,
    });
    expect([reports, refused[0].error.kind]).toEqual([[{ progress: 1, total: 2 }], "aborted"]);
    const parentId = world.events[2].callId;
    expect(world.events).toMatchObject([{ id: "o1", parentId }, { id: "o2", parentId }, {
      capability: "order_ship_many",
    }]);
  });
});
