import { describe, expect, it } from "#testing";
import { createKit, defineResource, lintKit } from "@afford/chat-kit";
import { createTestClient } from "@afford/chat-kit/testing";
import { z } from "zod";
import { store } from "../../fixtures/store.ts";
import { refusal } from "../../support/promises.ts";
import { SURFACES } from "../../support/surfaces.ts";

describe("`guard`", () => {
  it("refuses after if_version and before the question, and does not change what is offered", async () => {
    const { kit } = store();
    const refund = (args = {}) => refusal(kit.call("order_refund", { id: "o1", cents: 101, ...args }));
    expect(await refund()).toMatchObject({
      code: "FORBIDDEN",
      kind: "guard",
      message: "That is more than was paid",
    });
    expect((await refund()).allowed_next_actions![0].capability).toBe("order_refund");
    expect((await refund({ if_version: 0 })).kind).toBe("stale_version");
  });

  it("allows only on true, and may name what to do instead", async () => {
    for (const verdict of [false, undefined, 1, {}]) {
      expect(
        (await refusal(store({ ship: { guard: () => verdict } }).kit.call("order_ship", { id: "o1" }))).kind,
      ).toBe("guard");
    }
    const allowed_next_actions = ["order_list", "order_capture"].map((capability) => ({
      capability,
      title: "",
      args: {},
    }));
    const { kit } = store({ ship: { guard: () => ({ reason: "No", allowed_next_actions }) } });
    expect((await refusal(kit.call("order_ship", { id: "o1" }))).allowed_next_actions).toEqual(
      allowed_next_actions.slice(0, 1),
    );
  });
});

describe("a conditional `confirm`", () => {
  it('asks only where it words a question, and never runs on the token "ask"', async () => {
    const { kit, world } = store();
    const refund = (cents: number, confirm_token?: string) =>
      kit.call("order_refund", { id: "o1", cents, confirm_token });
    expect((await refusal(refund(60))).message).toBe("Refund 60 cents?");
    expect(await refusal(refund(60, "ask"))).toMatchObject({ message: "Refund 60 cents?" });
    expect(await refusal(refund(5, "ask"))).toMatchObject({
      code: "CONFIRMATION_REQUIRED",
      kind: "not_needed",
    });
    expect(world.log).toEqual([]);
    expect((await refund(5)).data.cents).toBe(95);
  });

  it("asks again after a change, even where the changed record needs no question", async () => {
    const { kit } = store({ ship: { confirm: (_, { view }) => view.cents > 850 && "Ship a large order?" } });
    const { args } = (await refusal(kit.call("order_ship", { id: "o2" }))).allowed_next_actions[0];
    await kit.call("order_refund", { id: "o2", cents: 50 });
    const again = await refusal(kit.call("order_ship", args));
    expect(again).toMatchObject({ message: "Ship?", details: { changed: true } });
    expect((await kit.call("order_ship", again.allowed_next_actions[0].args)).state).toBe("shipped");
  });

  it("still asks when it returns nothing, and names the arguments that were dropped", async () => {
    const { kit } = store({ ship: { confirm: () => undefined } });
    expect((await refusal(kit.call("order_ship", { id: "o1", express: true }))).message).toBe(
      'Ship? (Ignored arguments: "express".)',
    );
  });
});

describe("links and blocked moves", () => {
  const LINKS = [
    { capability: "customer_get", title: "Get customer", args: { id: "c1" }, field: "customer_id" },
    { capability: "stock_get", title: "Get stock", args: { id: "tea" }, field: "lines.sku" },
  ];

  for (const [name, open] of Object.entries(SURFACES)) {
    it(`are on a record, and in the model's text: ${name}`, async () => {
      const surface = await open(store().kit);
      const order = await surface.call("order_get", { id: "o1" }, "clerk");
      const customer = await surface.call("customer_get", { id: "c1" }, "clerk").finally(surface.close);
      expect([order.body.links, order.body.blocked]).toEqual([LINKS, [{
        capability: "order_ship",
        title: "Ship",
        reason: "Clerks don't ship",
      }]]);
      expect(customer.body.links).toEqual([{
        capability: "order_list",
        title: "Orders",
        args: { customer_id: "c1" },
        field: "customer_id",
      }]);
      expect(customer.body).not.toHaveProperty("blocked");
      expect(order.text).toMatch(/"customer_get","args":\{"id":"c1"\}.*Clerks don't ship/);
    });
  }

  it("take a reason from `when`, which is also the refusal's message", async () => {
    const { kit } = store();
    expect((await kit.call("order_get", { id: "o3" })).blocked).toEqual([{
      capability: "order_cancel",
      title: "Cancel",
      reason: "It is empty",
    }]);
    expect(await refusal(kit.call("order_cancel", { id: "o3" }))).toMatchObject({
      code: "ILLEGAL_TRANSITION",
      message: "It is empty",
    });
  });

  it("leave out a reference with no value, and what is hidden, on a replay too", async () => {
    let hidden = /^$/;
    const { kit } = store({ options: { visible: ({ name }) => !hidden.test(name) } });
    expect(await kit.call("order_create", { lines: [] })).not.toHaveProperty("links");
    const refund = () =>
      kit.call("order_refund", { id: "o1", cents: 1, idempotency_key: "k" }, { token: "clerk" });
    expect(await refund()).toMatchObject({ links: LINKS, blocked: [{}] });
    hidden = /stock_get|order_ship/;
    for (
      const { links, blocked } of [
        await refund(),
        await kit.call("order_get", { id: "o1" }, { token: "clerk" }),
      ]
    ) {
      expect([links, blocked]).toEqual([LINKS.slice(0, 1), undefined]);
    }
  });

  it("name grouped tools where those are served", async () => {
    const client = await createTestClient(store().kit, { tools: "grouped", auth: { token: "clerk" } });
    const { structuredContent: { links, blocked }, content } = await client.call("order", {
      action: "get",
      id: "o1",
    });
    expect((await client.call(links[0]).finally(client.close)).structuredContent.data).toEqual({
      name: "Ada",
    });
    expect(blocked[0]).toMatchObject({ capability: "order", args: { action: "ship" } });
    expect(content[0].text).not.toMatch(/customer_get|order_ship/);
  });
});

describe("a declaration's other additions", () => {
  it("read a list's total as a driver gives it, and fail on one that is not a count", async () => {
    const totals = [[7n, 7], ["7", 7], [1.5, undefined], [-1, undefined], [{ value: 7 }, undefined]];
    for (const [total, sent] of totals) {
      const errors: unknown[] = [];
      const list = { title: "Notes", execute: () => ({ items: [], total }) };
      const note = defineResource({
        name: "note",
        states: ["saved"],
        view: z.null(),
        load: () => null,
        list,
      });
      const kit = createKit({
        resources: [note],
        ctx: null,
        principal: () => "me",
        onError: (e) => errors.push(e),
      });
      const outcome = await kit.call("note_list", {}).then(({ total }) => total, ({ code }) => code);
      expect([outcome, errors.map(String)]).toEqual(
        sent ? [sent, []] : ["INTERNAL", ["TypeError: A list's `total` must be a whole number"]],
      );
    }
  });

  it("give a query its own view, a list its total, and the manifest the hints", async () => {
    const { kit } = store();
    const tax = await kit.call("order_tax", { id: "o1" });
    expect([tax.data, kit.describe("order_tax", tax)]).toEqual([
      { tax: 7 },
      expect.stringContaining('"data":{"tax":7}'),
    ]);
    const list = await kit.call("order_list", {});
    expect([list.total, kit.describe("order_list", list)]).toEqual([3, expect.stringContaining('"total":3')]);
    expect(kit.get("order_list")).toMatchObject({
      columns: ["cents"],
      fields: { cents: { as: "money", currency: "USD", minor: true } },
    });
    expect(kit.get("customer_get")!.heading).toBe("name");
  });

  it("tell execute which call it is", async () => {
    const { kit, world } = store();
    let context;
    world.hooks.order_ship = (given) => context = { ...given };
    await kit.call("order_ship", { id: "o1" }, {}, { surface: "http", idempotencyKey: "k" });
    expect(context).toMatchObject({
      capability: "order_ship",
      surface: "http",
      idempotencyKey: "k",
      callId: world.events[0].callId,
    });
  });

  const view = z.object({ a: z.string(), b: z.int(), ids: z.string() });
  const write = { from: "on", title: "Do", execute() {} };
  function kitOf(declared: object, options = {}) {
    const thing = defineResource({ name: "thing", states: ["on"], view, load: () => null, ...declared });
    return createKit({ resources: [thing], ctx: {}, principal: () => "me", ...options });
  }

  it("prefill an edit's form, and lint suggests that for others that look like one", () => {
    const edit = { ...write, input: view };
    const kit = kitOf({
      transitions: {
        edit,
        amend: edit,
        rename: { ...edit, prefill: true },
        reset: { ...edit, prefill: false },
      },
    });
    expect(kit.list().filter(({ prefill }) => prefill).map(({ name }) => name)).toEqual([
      "thing_edit",
      "thing_rename",
    ]);
    expect(lintKit(kit).filter(({ rule }) => rule === "missing-prefill").map(({ subject }) => subject))
      .toEqual(["thing_amend"]);
  });

  const mistakes: [object, string, object?][] = [
    [{ fields: { a: { references: "things" } } }, "which is not one of the kit's resources: thing"],
    [{ fields: { b: { as: "money" } } }, "needs a `currency`"],
    [{ fields: { b: { as: "money", currency: { field: "c" } } } }, "needs a `currency`"],
    [{ fields: { b: { minor: true } } }, 'add `as: "money"`'],
    [{ fields: { b: { as: "cash" } } }, 'use "money" or "text"'],
    [{ heading: "c" }, '`heading` names "c"'],
    [{ columns: ["a", "c"] }, '`columns` names "c"'],
    [{ get: { guard: () => true } }, "`guard` is not one of its fields"],
    [
      { queries: { q: { title: "Q", execute() {}, internal: true } } },
      "it is a read, and `internal` is for writes",
    ],
    [{ list: { title: "L", execute() {}, locks: () => [] } }, "it is a read, and `locks` is for writes"],
    [{ create: { title: "C", execute() {}, bulk: true } }, "`bulk` is not one of its fields"],
    [
      { transitions: { go: { ...write, internal: true, route: { method: "POST", path: "/go" } } } },
      "no route can reach it",
    ],
    [{ transitions: { go: { ...write, bulk: true, input: view } } }, 'its input declares "ids"'],
    [{ transitions: { go: { ...write, bulk: { confrim: "?" } } } }, "did you mean `confirm`?"],
    [{ transitions: { go: { ...write, bulk: true }, go_many: write } }, "the name collides"],
    [{ transitions: { go: { ...write, locks: [] } } }, "`locks` must be a function"],
    [{}, "`transactions` is not an option", { transactions() {} }],
    [{}, "`transaction` must be a function", { transaction: true }],
  ];
  it("throw at start-up when they are wrong, and say how to fix it", () => {
    for (const [declared, message, options] of mistakes) {
      expect(() => kitOf(declared, options)).toThrow(message);
    }
  });
});
