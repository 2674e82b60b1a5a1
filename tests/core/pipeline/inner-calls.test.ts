import { describe, expect, it } from "#testing";
import { ChatKitError } from "@afford/chat-kit";
import { race } from "@afford/chat-kit/testing";
import { seed, store } from "../../fixtures/store.ts";
import { gate, refusal } from "../../support/promises.ts";

const lines = (...skus: string[]) => ({ lines: skus.map((sku) => ({ sku })) });
const locking = (...ids: string[]) => ({
  ship: { locks: () => ids.map((id) => ({ resource: "stock", id })) },
});

describe("an inner call", () => {
  it("is checked and made with its outer call, and is not confirmed, charged or held to scopes", async () => {
    const { kit, world } = store();
    await kit.call("order_create", lines("tea", "TEA"), { token: "guest" });
    expect([world.data.stock.tea.view.left, world.log]).toEqual([0, [
      "stock_take tea",
      "stock_take tea",
      "charge order_create",
    ]]);
    const [inner, , outer] = world.events;
    expect(inner).toMatchObject({
      capability: "stock_take",
      id: "tea",
      caller: "warehouse",
      parentId: outer.callId,
    });
    expect(outer).not.toHaveProperty("parentId");
  });

  it("that is refused leaves no row and no charge, and reaches the caller as a code and a message", async () => {
    const { kit, world } = store();
    expect((await refusal(kit.call("order_create", lines("tea", "jam")))).toJSON())
      .toEqual({ error: { code: "FORBIDDEN", message: "Sold out" } });
    expect([world.data, world.log]).toEqual([seed(), ["stock_take tea"]]);
  });

  it("that is internal is named by its title to the caller, and by its name in the cause", async () => {
    const { kit, world } = store();
    world.hooks.order_ship = ({ call }) => call("order_capture", { id: "o1" });
    const { message, cause } = await refusal(kit.call("order_ship", { id: "o1" }));
    expect(message).toBe('The order "o1" is paid, and "Capture" needs it to be pending.');
    expect(cause).toContain("order_capture");
  });

  it("may be caught if it is refused before its execute, and not after", async () => {
    const { kit, world, stock } = store(locking("tea", "jam"));
    const caught: ChatKitError[] = [];
    const tryToTake = (id: string) =>
      world.hooks.order_ship = ({ call }) => call(stock, "take", { id }).catch((error) => caught.push(error));
    tryToTake("jam");
    expect([(await kit.call("order_ship", { id: "o1" })).state, caught[0].kind]).toEqual([
      "shipped",
      "guard",
    ]);

    tryToTake("tea");
    for (
      const [thrown, code] of [[
        new ChatKitError("RATE_LIMITED", "Slow", { details: { n: 1 } }),
        "RATE_LIMITED",
      ], [new Error("boom"), "INTERNAL"]]
    ) {
      world.hooks.stock_take = () => Promise.reject(thrown);
      const error = await refusal(kit.call("order_ship", { id: "o2" }));
      expect([error.code, error.details?.n, caught.at(-1)!.code, world.data.order.o2.state]).toEqual([
        code,
        undefined,
        code,
        "paid",
      ]);
    }
    expect(world.errors).toEqual(["boom"]);
  });

  const mistakes = {
    "a record that is not held": [
      {},
      "order_ship",
      'return { resource: "stock", id: "tea" } from its `locks`',
    ],
    "no transaction": [
      { ...locking("tea"), options: { transaction: undefined } },
      "order_ship",
      "needs a transaction",
    ],
    "`transaction: false`": [
      { ship: { ...locking("tea").ship, transaction: false } },
      "order_ship",
      "needs a transaction",
    ],
    "a read": [{}, "order_tax", "a read can't make a write"],
  };
  for (const [name, [setup, capability, advice]] of Object.entries(mistakes)) {
    it(`is INTERNAL, caught or not, and onError says what to declare: ${name}`, async () => {
      const { kit, world } = store(setup);
      world.hooks[capability] = ({ call }) => call("stock_take", { id: "tea" }).catch(() => {});
      expect((await refusal(kit.call(capability, { id: "o1" }))).code).toBe("INTERNAL");
      expect([world.errors, world.data.stock.tea.view.left]).toEqual([[expect.stringContaining(advice)], 2]);
    });
  }

  it("may change a record that its call has created, and no other of that resource", async () => {
    const { kit, world } = store();
    world.hooks.order_create = ({ call }, id) => call("order_capture", { id });
    expect((await kit.call("order_create", lines())).state).toBe("paid");
    world.hooks.order_create = ({ call }) => call("order_capture", { id: "o3" });
    expect([(await refusal(kit.call("order_create", lines()))).code, world.data.order.o3.state]).toEqual([
      "INTERNAL",
      "pending",
    ]);

    world.hooks.order_create = undefined;
    world.hooks.order_ship = async ({ call }) =>
      call("order_capture", { id: (await call("order_create", lines())).id });
    await kit.call("order_ship", { id: "o1" });
    expect(world.data.order.o5.state).toBe("paid");
  });

  it("needs the locks that the inner capability names, too", async () => {
    const { kit, world } = store();
    world.hooks.order_ship = ({ call }) => call("order_create", lines("tea"));
    await refusal(kit.call("order_ship", { id: "o1" }));
    expect(world.errors).toEqual([
      expect.stringContaining("order_ship changes a record that it does not hold"),
    ]);
  });

  it("takes turns with the others, reads from a read, and rejects once execute has ended", async () => {
    const { kit, world } = store(locking("tea"));
    let kept;
    world.hooks.order_ship = ({ call }) =>
      Promise.all([1, 2].map(() => (kept = call)("stock_take", { id: "tea" })));
    await kit.call("order_ship", { id: "o1" });
    expect(world.data.stock.tea.view.left).toBe(0);
    expect((await refusal(kept("stock_get", { id: "tea" }))).message).toContain("has ended");

    world.hooks.order_tax = async ({ call }) =>
      world.log.push((await call("customer_get", { id: "c1" })).data.name);
    await kit.call("order_tax", { id: "o1" });
    expect(world.log.at(-1)).toBe("Ada");
  });

  it("fails an execute that did not await it", async () => {
    const { kit, world } = store(locking("tea"));
    const slow = gate();
    world.hooks.stock_take = () => slow.opened;
    world.hooks.order_ship = ({ call }) => void (call("stock_take", { id: "tea" }), setTimeout(slow.open));
    await refusal(kit.call("order_ship", { id: "o1" }));
    expect([world.errors, world.data]).toEqual([[expect.stringContaining("await each `call`")], seed()]);
  });

  it("has an effectKey of its own, which is the same on each attempt, whichever outer call makes it", async () => {
    const { kit, world } = store();
    const keys: string[] = [];
    world.hooks.stock_take = ({ effectKey }) => keys.push(effectKey);
    world.hooks.order_create = () => Promise.reject(new Error("after the effects"));
    for (const idempotency_key of ["a", "a", "b"]) {
      await refusal(kit.call("order_create", { ...lines("tea", "tea"), idempotency_key }));
      world.data.stock.tea.version++;
    }
    expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 1, 0, 1, 0, 1]);
  });
});

describe("`locks`", () => {
  it("lets calls that name records in opposite orders race for the last items, with no deadlock", async () => {
    const { kit, world } = store();
    world.data.stock.jam.view.left = 2;
    const { won, refused } = await race(
      40,
      (n) => kit.call("order_create", n % 2 ? lines("tea", "JAM") : lines("jam", "tea")),
    );
    expect([won.length, new Set(refused.map(({ message }) => message))]).toEqual([2, new Set(["Sold out"])]);
  });

  it("keeps another write off a record, and lets go of all afterwards", async () => {
    const { kit, world } = store({
      ship: { locks: () => [{ resource: "order", id: "O2" }] },
      options: { lockTimeoutMs: 20 },
    });
    const [entered, release] = [gate(), gate()];
    world.hooks.order_ship = () => (entered.open(), release.opened);
    const holder = kit.call("order_ship", { id: "o1" });
    await entered.opened;
    const refund = () => kit.call("order_refund", { id: "o2", cents: 1 });
    expect((await refusal(refund())).kind).toBe("busy");
    release.open();
    await holder;
    expect((await refund()).version).toBe(2);
  });

  it("takes a resource's definition in place of its name", async () => {
    const { kit, world, stock } = store({ ship: { locks: () => [{ resource: stock, id: "tea" }] } });
    world.hooks.order_ship = ({ call }) => call(stock, "take", { id: "tea" });
    expect((await kit.call("order_ship", { id: "o1" })).state).toBe("shipped");
  });

  it("takes the new set if the records have changed while it waited", async () => {
    const answers = ["jam", "tea"];
    const { kit, world } = store({
      ship: { locks: () => [{ resource: "stock", id: answers.shift() ?? "tea" }] },
    });
    world.hooks.order_ship = ({ call }) => call("stock_take", { id: "tea" });
    expect((await kit.call("order_ship", { id: "o1" })).state).toBe("shipped");
  });

  it("is not asked about a record that the state or the policy rules out", async () => {
    const { kit } = store({ ship: { locks: () => Promise.reject(new Error("asked")) } });
    expect((await refusal(kit.call("order_ship", { id: "o3" }))).code).toBe("ILLEGAL_TRANSITION");
    expect((await refusal(kit.call("order_ship", { id: "o1" }, { token: "clerk" }))).code).toBe("FORBIDDEN");
  });

  const refusals = [
    [[{ resource: "stock", id: "none" }], "NOT_FOUND"],
    [[{ resource: "stock", id: "tea", as: "guest" }], "NOT_FOUND"],
    [[{ resource: "stock", id: "tea", as: null }], "NOT_FOUND"],
    [[{ resource: "stock", id: "te\0a" }], "INVALID_INPUT"],
    [Array.from({ length: 101 }, (_, id) => ({ resource: "stock", id })), "INVALID_INPUT"],
    [[{ resource: "stocks", id: "tea" }], "INTERNAL"],
    [[{ resource: "stock" }], "INTERNAL"],
  ];
  it("counts a record once, however often it is named", async () => {
    const { kit } = store(locking(...Array(101).fill("tea")));
    expect((await kit.call("order_ship", { id: "o1" })).state).toBe("shipped");
  });

  it("refuses a record that does not load, a bad id and too many, before execute", async () => {
    for (const [named, code] of refusals) {
      const { kit, world } = store({ ship: { locks: () => named } });
      expect([named[0], (await refusal(kit.call("order_ship", { id: "o1" }))).code, world.log]).toEqual([
        named[0],
        code,
        [],
      ]);
    }
  });
});
