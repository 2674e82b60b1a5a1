import { describe, expect, it } from "#testing";
import { ChatKitError, createKit, defineCapability, defineResource } from "@afford/chat-kit";
import { z } from "zod";
import { ADA, invoices, names, SECRET } from "../../fixtures/invoices.ts";
import { refusal } from "../../support/promises.ts";

describe("the pipeline", () => {
  it("loads, asserts, executes and settles, in that order, and answers with what may come next", async () => {
    const { kit, world } = invoices();
    expect(await kit.call("invoice_send", { id: "i1" }, ADA)).toEqual({
      resource: "invoice",
      id: "i1",
      state: "sent",
      version: 2,
      data: { payee: "Acme", cents: 100, due: "2027-01-31T00:00:00.000Z" },
      allowed_next_actions: [
        { capability: "invoice_note", title: "Add a note", args: { id: "i1", if_version: 2 } },
        { capability: "invoice_pay", title: "Pay", args: { id: "i1", if_version: 2 } },
        { capability: "invoice_settle", title: "Settle", args: { id: "i1", if_version: 2 } },
        { capability: "invoice_status", title: "Status", args: { id: "i1" }, intent: "poll" },
      ],
      at: expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:.]+Z$/),
    });
    expect(world.log).toEqual(["load", "assert", "execute", "settle true true"]);
  });

  // Each call is also wrong in every way that a later step would find.
  const refusals: [string, string, unknown, string | undefined, string[]][] = [
    ["UNAUTHENTICATED", "nothing", 7, undefined, []],
    ["NOT_FOUND", "nothing", 7, "broke", []],
    ["INVALID_INPUT", "invoice_note", { id: "none", text: {} }, "broke", []],
    ["NOT_FOUND", "invoice_pay", { id: "none" }, "broke", ["load"]],
    ["ILLEGAL_TRANSITION", "invoice_pay", { id: "i1", if_version: 9 }, "clerk", ["load"]],
    ["ILLEGAL_TRANSITION", "invoice_send", { id: "i3", if_version: 9 }, "broke", ["load"]],
    ["ILLEGAL_TRANSITION", "invoice_status", { id: "i1" }, "broke", ["load"]],
    ["ILLEGAL_TRANSITION", "invoice_create", { payee: "A", cents: 1 }, "clerk", []],
    ["FORBIDDEN", "invoice_pay", { id: "i2", if_version: 9 }, "clerk", ["load"]],
    ["CONFLICT", "invoice_settle", { id: "i2", if_version: 9 }, "broke", ["load"]],
    ["CONFIRMATION_REQUIRED", "invoice_settle", { id: "i2" }, "broke", ["load"]],
    ["ENTITLEMENT", "invoice_pay", { id: "i2" }, "broke", ["load", "assert"]],
    ["ENTITLEMENT", "invoice_get", { id: "none" }, "broke", ["assert"]],
    ["NOT_FOUND", "invoice_get", { id: "none" }, "ada", ["assert", "load", "settle false false"]],
    ["INTERNAL", "fail", {}, "ada", ["assert", "settle false false"]],
  ];
  for (const [code, name, args, token, ran] of refusals) {
    it(`refuses ${name} ${JSON.stringify(args)} as ${code}, having run only [${ran}]`, async () => {
      const { kit, world } = invoices();
      expect((await refusal(kit.call(name, args, { token }))).code).toBe(code);
      expect(world.log).toEqual(ran);
    });
  }

  it("tells a caller where the record stands when it refuses a move", async () => {
    const { kit } = invoices();
    const error = await refusal(kit.call("invoice_pay", { id: "i1" }, ADA));
    expect(error.details).toEqual({
      resource: "invoice",
      id: "i1",
      from: "draft",
      attempted: "invoice_pay",
      allowed: ["invoice_send"],
    });
    expect(names(error)).toEqual(["invoice_send"]);

    const forbidden = await refusal(kit.call("invoice_pay", { id: "i2" }, { token: "clerk" }));
    expect(forbidden.message).toBe("Clerks don't pay");
    expect(names(forbidden)).toEqual(["invoice_note", "invoice_settle", "invoice_status"]);
  });

  it("suggests the nearest name, but never a hidden one", async () => {
    const { kit } = invoices({ visible: ({ name }, user) => name !== "invoice_pay" || user.id === "ada" });
    const hint = async (name: string, token: string) =>
      (await refusal(kit.call(name, {}, { token }))).message;
    expect(await hint("invoice_pya", "ada")).toContain('"invoice_pay"');
    expect(await hint("pay_invoice", "ada")).toContain('"invoice_pay"');
    expect(await hint("invoice_pya", "bob")).not.toContain("invoice_pay");
    expect(await hint("constructor", "ada")).not.toContain("Did you mean");
  });

  it("keeps a throw from `principal` for onError, and lets a ChatKitError through", async () => {
    const thrown = new Error(SECRET);
    const { kit, errors } = invoices({
      principal: (auth) =>
        Promise.reject(auth?.token ? new ChatKitError("RATE_LIMITED", "Slow down") : thrown),
    });
    const error = await refusal(kit.call("invoice_get", { id: "i1" }));
    expect(error.toJSON()).toEqual({ error: { code: "UNAUTHENTICATED", message: "Sign in first" } });
    expect((await refusal(kit.listFor(ADA))).code).toBe("RATE_LIMITED");
    expect(errors.map(({ error }) => error)).toEqual([thrown]);
  });

  it("gives a thrown message to onError alone, under the id that the caller gets", async () => {
    const { kit, errors } = invoices();
    const error = await refusal(kit.call("fail", {}, ADA));
    expect(JSON.stringify(error)).not.toContain(SECRET);
    expect(String(errors[0].error)).toContain(SECRET);
    expect(errors[0].where).toEqual({
      step: "execute",
      capability: "fail",
      errorId: error.details!.error_id,
    });
  });

  it("pages a list, and offers create only to those who may", async () => {
    const { kit } = invoices();
    const first = await kit.call("invoice_list", { limit: 2 }, ADA);
    expect(first.items.map((item) => [item.id, names(item)![0]])).toEqual([["i1", "invoice_send"], [
      "i2",
      "invoice_note",
    ]]);
    expect(first.allowed_next_actions).toEqual([
      { capability: "invoice_create", title: "New invoice", args: {} },
      { capability: "invoice_list", title: "Next page", args: { limit: 2, cursor: "2" } },
    ]);
    const { capability, args } = first.allowed_next_actions[1];
    const last = await kit.call(capability, args, { token: "clerk" });
    expect(last).toMatchObject({ items: [{ id: "i3" }], next_cursor: null, allowed_next_actions: [] });
    expect(JSON.stringify([first, last])).not.toContain(SECRET);
  });

  it("gives assert and settle one object, and puts the grant's view in the envelope", async () => {
    const seen: unknown[] = [];
    const { kit, errors } = invoices({
      entitlement: {
        assert: (call) => (seen.push(call), { ok: true, view: { left: 3n } }),
        settle: (call) => (seen.push(call), Promise.reject(new Error("meter down"))),
      },
    });
    expect((await kit.call("invoice_note", { id: "i2", text: "hi" }, ADA)).entitlement).toEqual({
      left: "3",
    });
    expect(seen[0]).toBe(seen[1]);
    expect(seen[0]).toMatchObject({
      callId: expect.any(String),
      principal: { id: "ada" },
      capability: "invoice_note",
      resource: "invoice",
      id: "i2",
      input: { text: "hi" },
    });
    expect(errors.map(({ where }) => where.step)).toEqual(["settle"]);
  });

  it("settles nothing when assert throws", async () => {
    let settled = false;
    const { kit } = invoices({
      entitlement: { assert: () => Promise.reject(SECRET), settle: () => settled = true },
    });
    expect((await refusal(kit.call("invoice_pay", { id: "i2" }, ADA))).code).toBe("INTERNAL");
    expect(settled).toBe(false);
  });

  it("answers a stateless capability with no state, and only the actions that the caller may use", async () => {
    const action = (capability: string) => ({ capability, title: "Go", args: {} });
    const hello = (name: string) =>
      defineCapability({
        name,
        title: "Hello",
        view: z.string(),
        ui: "ui://hello",
        execute: () => ({ data: "hi", allowed_next_actions: ["hello", "hidden", "elsewhere"].map(action) }),
      });
    const kit = createKit({
      capabilities: [hello("hello"), hello("hidden")],
      ctx: {},
      principal: () => "me",
      visible: ({ name }) => name !== "hidden",
    });
    const result = await kit.call("hello", {});
    expect(result).toMatchObject({
      resource: "hello",
      id: null,
      state: "-",
      data: "hi",
      ui: { resource_uri: "ui://hello" },
    });
    expect(names(result)).toEqual(["hello", "elsewhere"]);
  });
});

describe("an author's mistakes at run time", () => {
  const boom = () => {
    throw new Error(SECRET);
  };

  function door(resource: object = {}, open: object = {}, options: object = {}) {
    const settled: unknown[] = [];
    const door = defineResource<unknown, string, { n: number }, string>({
      name: "door",
      states: ["shut", "open"],
      view: z.object({ n: z.number() }),
      load: () => ({ state: "shut", view: { n: 1 }, version: 1 }),
      transitions: {
        open: {
          from: "shut",
          to: "open",
          title: "Open",
          execute: () => ({ state: "open", view: { n: 1 }, version: 2 }),
          ...open,
        },
        shut: { from: "open", to: "shut", title: "Shut", when: boom, execute: boom },
      },
      ...resource,
    });
    const entitlement = {
      assert: () => ({ ok: true as const }),
      settle: (_, outcome) => settled.push(outcome),
    };
    return {
      settled,
      kit: createKit({
        resources: [door],
        ctx: {},
        principal: () => "me",
        entitlement,
        onError() {},
        ...options,
      }),
    };
  }

  const results = {
    "another state": { state: "shut", view: { n: 1 }, version: 2 },
    "a view that fails its schema": { state: "open", view: { n: SECRET }, version: 2 },
    "no version": { state: "open", view: { n: 1 } },
    "nothing": undefined,
  };
  for (const [what, result] of Object.entries(results)) {
    it(`says that a write was applied when it returns ${what}`, async () => {
      const { kit, settled } = door({}, { execute: () => result });
      const error = await refusal(kit.call("door_open", { id: "d" }));
      expect(error).toMatchObject({ code: "INTERNAL", details: { outcome: "applied" } });
      expect(JSON.stringify(error)).not.toContain(SECRET);
      expect(settled).toEqual([{ success: false, applied: true }]);
    });
  }

  it("lets no hook fail a write that has been made", async () => {
    let made = false;
    const later = () => made ? boom() : true;
    const execute = () => (made = true, { state: "open", view: { n: 1 }, version: 2 });
    for (const [resource, options] of [[{}, {}], [{ policy: later }, {}], [{}, { visible: later }]]) {
      made = false;
      const { kit } = door({ describe: boom, ...resource }, { execute }, { onCall: boom, ...options });
      const result = await kit.call("door_open", { id: "d" });
      expect(result).toMatchObject({ state: "open", allowed_next_actions: [] });
      expect(JSON.parse(kit.describe("door_open", result)).state).toBe("open");
    }
  });

  it("survives an onError that throws", async () => {
    const { error } = console;
    const logged: unknown[] = [];
    console.error = (...line) => logged.push(line);
    try {
      expect(await door({}, {}, { onError: boom }).kit.call("door_open", { id: "d" })).toMatchObject({
        state: "open",
      });
    } finally {
      console.error = error;
    }
    expect(logged).toHaveLength(2);
  });

  it("takes only `true` from a policy", async () => {
    for (
      const policy of [
        () => 1,
        () => "yes",
        () => ({}),
        () => Promise.resolve(true),
        () => Promise.reject(),
        () => {},
      ]
    ) {
      const { kit } = door({ policy });
      expect((await refusal(kit.call("door_open", { id: "d" }))).code).toBe("FORBIDDEN");
      expect(names(await kit.call("door_get", { id: "d" }))).toEqual([]);
    }
  });

  it("never takes a promise from `when` or `visible` for a yes, nor a throw for a no", async () => {
    for (const hook of [() => Promise.resolve(false), boom]) {
      expect((await refusal(door({}, { when: hook }).kit.call("door_open", { id: "d" }))).code).toBe(
        "INTERNAL",
      );
      expect((await refusal(door({}, {}, { visible: hook }).kit.listFor(undefined))).code).toBe("INTERNAL");
    }
  });

  it("follows an author's text with the id, the state and what may come next", async () => {
    const { kit } = door({ describe: (data, state) => `Door ${data.n} is ${state}.` });
    expect(kit.describe("door_get", await kit.call("door_get", { id: "d" }))).toBe(
      'Door 1 is shut.\n{"resource":"door","id":"d","state":"shut","version":1,"allowed_next_actions":["door_open"]}',
    );
  });
});
