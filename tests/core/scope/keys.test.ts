import { createHash } from "node:crypto";
import { describe, expect, it } from "#testing";
import { createKit, defineCapability, defineLifecycle, defineResource, memoryLedger } from "@afford/chat-kit";
import { race } from "@afford/chat-kit/testing";
import { connectKit } from "@afford/chat-kit/remote";
import { z } from "zod";
import { ADA, count, invoices, names } from "../../fixtures/invoices.ts";
import { inVirtualTime, sleep } from "../../support/clock.ts";
import { expiringLedger } from "../../support/faulty-ledger.ts";
import { gate, refusal } from "../../support/promises.ts";
import { bearer, post, serveKit } from "../../support/servers.ts";

const claim = { payee: "Acme", cents: 5 };
const keyed = (idempotencyKey: string) => ({ idempotencyKey });

describe("an idempotency key", () => {
  it("is kept for `keyTtlMs`", () =>
    inVirtualTime(async () => {
      const { kit } = invoices({ keyTtlMs: 60_000 });
      const replays: unknown[] = [];
      for (const wait of [0, 59_000, 2000]) {
        await sleep(wait);
        replays.push((await kit.call("invoice_create", claim, ADA, keyed("k"))).replayed);
      }
      expect(replays).toEqual([undefined, true, undefined]);
    }));

  it("gives 200 twins the first envelope, with one execute and one charge", async () => {
    const { kit, world } = invoices();
    const { won, replayed } = await race(200, () => kit.call("invoice_create", claim, ADA, keyed("k")));
    expect([won.length, replayed.length, count(world, "execute"), count(world, "assert")]).toEqual([
      1,
      199,
      1,
      1,
    ]);
    expect(replayed[198]).toEqual({ ...won[0], replayed: true });
  });

  it("is one key as an option, a header or an argument, however the arguments are mangled", async () => {
    const { kit } = invoices();
    const server = await serveKit(kit);
    await kit.call("invoice_create", claim, ADA, keyed("k"));
    const answers = await Promise.all([
      ...["k", '"k"'].map((key) =>
        post(`${server.api}/invoice_create`, claim, { ...bearer("ada"), "Idempotency-Key": key }).then((r) =>
          r.json()
        )
      ),
      kit.call("invoice_create", { cents: "5", toolCallId: "c2", payee: "Acme", idempotency_key: "k" }, ADA),
    ]).finally(server.close);
    for (const answer of answers) expect(answer).toMatchObject({ id: "i4", replayed: true });
    expect(
      (await refusal(kit.call("invoice_create", { ...claim, idempotency_key: "j" }, ADA, keyed("k")))).code,
    )
      .toBe("INVALID_INPUT");
  });

  it("replays a write whose reply was lost on the way to a remote kit, with no second charge", async () => {
    const { kit, world } = invoices();
    const server = await serveKit(kit);
    let loses = false;
    const remote = await connectKit({
      baseUrl: server.api,
      headers: bearer("ada"),
      fetch: async (url, init) => {
        const response = await fetch(url, init);
        if (!loses) return response;
        await response.text();
        throw new TypeError("connection reset");
      },
    });
    for (const [name, key] of [["invoice_note", 'schlüssel "1"'], ["invoice_pay", "k"]]) {
      const call = () => remote.call(name, { id: "i2" }, ADA, keyed(key));
      loses = true;
      expect((await refusal(call())).details).toEqual({ outcome: "unknown" });
      loses = false;
      expect(await call()).toMatchObject({ replayed: true });
    }
    await server.close();
    expect([count(world, "execute"), count(world, "settle")]).toEqual([2, 2]);
  });

  it("is CONFLICT with other arguments or another record, and is each caller's own", async () => {
    const { kit, world } = invoices();
    world.rows.set("i9", world.rows.get("i2")!);
    await kit.call("invoice_note", { id: "i2", text: "a" }, ADA, keyed("k"));
    for (const args of [{ id: "i2", text: "b" }, { id: "i9", text: "a" }]) {
      expect(await refusal(kit.call("invoice_note", args, ADA, keyed("k")))).toMatchObject({
        code: "CONFLICT",
        kind: "key_reused",
      });
    }
    expect((await kit.call("invoice_note", { id: "I2", text: "a", if_version: 7 }, ADA, keyed("k"))).replayed)
      .toBe(true);
    expect((await kit.call("invoice_note", { id: "i2", text: "a" }, { token: "bob" }, keyed("k"))).version)
      .toBe(3);
  });

  it("is freed by a failure before execute returns, and spent by one after", async () => {
    const { kit, world } = invoices();
    const note = () => refusal(kit.call("invoice_note", { id: "i2" }, ADA, keyed("k")));
    world.during = () => Promise.reject(new Error("bank down"));
    expect((await note()).details!.outcome).toBeUndefined();
    world.during = () => world.rows.get("i2")!.view.cents = 0.5;
    const [first, second] = [await note(), await note()];
    expect(first.details!.outcome).toBe("applied");
    expect([second.toJSON(), count(world, "execute")]).toEqual([first.toJSON(), 1]);
  });

  it("replays nothing to a caller who has lost the record, and no action that is now hidden", async () => {
    let hides = "";
    const { kit, world } = invoices({ visible: ({ name }) => name !== hides });
    const create = () => kit.call("invoice_create", claim, ADA, keyed("k"));
    expect(names(await create())).toEqual(["invoice_send"]);
    hides = "invoice_send";
    expect(names(await create())).toEqual([]);
    world.rows.delete("i4");
    expect((await refusal(create())).code).toBe("NOT_FOUND");
  });

  it("fails before execute for a principal with no name, and tells onError what to set", async () => {
    const { kit, world, errors } = invoices({ principal: () => ({}) as never });
    expect((await refusal(kit.call("invoice_create", claim, ADA, keyed("k")))).code).toBe("INTERNAL");
    expect([world.log, String(errors[0].error)]).toEqual([[], expect.stringContaining("set `callerId`")]);
  });

  it("is advertised where declared, and insisted on where required", async () => {
    const execute = () => ({ data: 1 });
    const send = defineCapability({
      name: "send",
      title: "Send",
      idempotencyKey: "required",
      view: z.number(),
      execute,
    });
    const kit = createKit({ capabilities: [send], ctx: {}, principal: () => "me" });
    expect(kit.get("send")!.input_schema.required).toEqual(["idempotency_key"]);
    expect(invoices().kit.get("invoice_pay")!.input_schema.properties).not.toHaveProperty("idempotency_key");
    expect((await refusal(kit.call("send", {}))).message).toContain("idempotency_key: required");
    expect((await refusal(kit.call("send", { idempotency_key: "k".repeat(256) }))).message).toContain("255");
    expect((await kit.call("send", {}, undefined, keyed("k"))).data).toBe(1);
  });

  it("lives 24 hours in a memory ledger, which when full refuses new keys and nothing else", async () => {
    const { kit } = invoices({ ledger: memoryLedger({ maxKeys: 2 }) });
    const create = (key: string) => kit.call("invoice_create", claim, ADA, keyed(key));
    await Promise.all([create("a"), create("b")]);
    expect((await refusal(create("c"))).code).toBe("UNAVAILABLE");
    expect((await kit.call("invoice_pay", { id: "i2" }, ADA)).state).toBe("paid");

    const { now } = Date;
    const after = (hours: number, key: string) => {
      Date.now = () => now() + hours * 3_600_000;
      return create(key).finally(() => Date.now = now);
    };
    expect((await after(23.9, "a")).replayed).toBe(true);
    expect((await after(24.1, "c")).id).toBe("i6");
    expect((await after(24.1, "a")).replayed).toBeUndefined();
  });
});

const UUID = "6f1d2c3a-0000-4000-8000-00000000abcd";

/** Orders whose ids are unique within a tenant. Each `execute` notes its effectKey, and changes nothing. */
function orders({ versioned = true, reopens = false, ledger = undefined } = {}) {
  const state = { version: 1, keys: [] as string[], during: (): unknown => undefined };
  const move = (to: string) => async (_: unknown, { effectKey }: { effectKey: string }) => {
    state.keys.push(effectKey);
    await state.during();
    return { id: UUID, state: to, view: {}, version: state.version };
  };
  const input = z.object({ a: z.number().optional(), b: z.string().optional() });
  const order = defineResource<unknown, string, object, string>({
    name: "order",
    lifecycle: defineLifecycle({
      states: ["open", "paid"],
      initial: "open",
      transitions: [
        { name: "pay", from: "open", to: ["open", "paid"] },
        ...reopens ? [{ name: "bounce", from: "paid" as const, to: "open" as const }] : [],
      ],
    }),
    view: z.object({}),
    idScope: (user) => user.split("/")[0],
    load: (id) => ({
      id: id.toLowerCase(),
      state: "open",
      view: {},
      ...versioned && { version: state.version },
    }),
    create: { title: "New", input, execute: move("open") },
    transitions: {
      pay: { from: "open", to: "paid", title: "Pay", input, execute: move("paid") },
      tip: { from: "open", to: "open", title: "Tip", input, execute: move("open") },
    },
  });
  const kit = createKit({
    resources: [order],
    ctx: {},
    principal: (auth) => auth?.token,
    callerId: (user) => user,
    lockTimeoutMs: 20,
    ledger,
  });
  const call = (name: string, args = {}, token = "acme/ada") =>
    kit.call(`order_${name}`, { id: UUID, ...args }, { token });
  return {
    state,
    call,
    keyOf: (...args: Parameters<typeof call>) => call(...args).then(() => state.keys.at(-1)),
    /** The key of a call that times out. */
    async keyOfFailed(...args: Parameters<typeof call>) {
      state.during = () => Promise.reject(new Error("timed out"));
      await refusal(call(...args));
      state.during = () => {};
      return state.keys.at(-1);
    },
  };
}

describe("effectKey", () => {
  // Banks keep these. If one of them has to change, a retry across that release pays twice.
  it("is the SHA-256 of the same text in every release", async () => {
    const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");
    const { keyOf } = orders();
    expect(await keyOf("pay")).toBe(sha256(`["once","acme","order","${UUID}","pay"]`));
    const tip = sha256('["acme",{"a":1,"b":"é"}]');
    expect(await orders({ ledger: expiringLedger(1000).ledger }).keyOf("tip", { b: "é", a: 1 })).toBe(
      sha256(`["once","acme","order","${UUID}","tip","${tip}"]`),
    );
    const again = orders({ ledger: expiringLedger(1000).ledger });
    await again.keyOf("pay");
    expect(await again.keyOf("pay")).toBe(sha256(`[["once","acme","order","${UUID}","pay"],[1,0,0]]`));
    const [name, fingerprint] = [sha256('["acme/ada","order_create","k"]'), sha256('["acme",{"a":1}]')];
    expect(await keyOf("create", { id: null, a: 1, idempotency_key: "k" })).toBe(
      sha256(`["key","key:${name}","${fingerprint}",null]`),
    );

    const { kit, world } = invoices();
    world.during = ({ effectKey }) => world.log.push(effectKey);
    await kit.call("invoice_pay", { id: "i2" }, ADA);
    expect(world.log).toContain(sha256('["once",null,"invoice","i2","pay"]'));
  });

  it("outlasts an edit and a change of caller until its write commits, and then ends", async () => {
    for (const reopens of [false, true]) {
      const { state, keyOf, keyOfFailed } = orders({ reopens });
      const first = await keyOfFailed("pay");
      state.version++;
      expect(await keyOf("pay", {}, "acme/bob")).toBe(first);
      expect(await keyOf("pay")).not.toBe(first);
    }
  });

  it("is still there, with the signal, in a copy of the context", async () => {
    const { kit, world } = invoices();
    let context, copy;
    world.during = (given) => [context, copy] = [given, { ...given }];
    await kit.call("invoice_pay", { id: "i2" }, ADA);
    expect(copy.effectKey).toMatch(/^[\da-f]{64}$/);
    expect(copy.effectKey).toBe(context.effectKey);
    expect(copy.signal).toBeInstanceOf(AbortSignal);
  });

  it("is unique where nothing says that two calls are one move", async () => {
    const { keyOf } = orders({ versioned: false });
    expect(await keyOf("tip")).not.toBe(await keyOf("tip"));
  });
});

describe("ids", () => {
  async function whileHeld(...[args, token]: [object, string]) {
    const { state, call } = orders();
    const [entered, release] = [gate(), gate()];
    state.during = () => (state.during = () => {}, entered.open(), release.opened);
    const holder = call("pay", { idempotency_key: "k" });
    await entered.opened;
    const meanwhile = await call("pay", args, token).then(({ state }) => state, ({ kind }) => kind);
    release.open();
    await holder;
    const { replayed } = await call("pay", { ...args, idempotency_key: "k" }, token);
    const sameEffectKey = state.keys[0] === await orders().keyOf("pay", args, token);
    return { meanwhile, replayed, sameEffectKey };
  }

  it("that two tenants both use share no lock, key or effectKey", async () => {
    expect(await whileHeld({}, "other/ada")).toEqual({
      meanwhile: "paid",
      replayed: undefined,
      sameEffectKey: false,
    });
  });

  it("that are two spellings of one uuid share all three", async () => {
    expect(await whileHeld({ id: UUID.toUpperCase() }, "acme/ada")).toEqual({
      meanwhile: "busy",
      replayed: true,
      sameEffectKey: true,
    });
  });
});
