// No data crosses between tenants or callers, and one record has one lock. These run on each store.
import { expect, it } from "#testing";
import { actingAs, createKit, initKit } from "@afford/chat-kit";
import { runTimers } from "@afford/chat-kit/testing";
import { z } from "zod";
import { refusal } from "./promises.ts";
import type { Site, SiteKind } from "./sites.ts";

const ACME = { id: 1, tenant: "acme" };
const ZEN = { id: 1, tenant: "zen" };
const STAFF = { id: "sam", isStaff: true };
const ONE = { id: "1" };

const tenant = (principal) => principal.tenant;

/** Invoices whose `load` returns no `id`. With an `idScope` function, each tenant has a table of its own. */
async function invoices(site: Site, idScope, options = {}, { namesTenant = "nowhere" } = {}) {
  const world = {
    paid: [] as string[],
    keys: [] as string[],
    events: [] as object[],
    errors: [] as unknown[],
  };
  const tableOf = (principal) => typeof idScope === "function" ? `invoice/${principal.tenant}` : "invoice";
  async function save({ ctx, principal, id }, state: string, view) {
    await ctx.rows.put(tableOf(principal), id, { state, view });
    return { id, state, view, ...namesTenant === "execute" && { tenant: view.owner } };
  }
  async function pay(_, context) {
    world.paid.push(context.current.view.owner);
    world.keys.push(context.effectKey);
    // Another call that had a lock of its own would load the record meanwhile.
    await new Promise((resolve) => setTimeout(resolve));
    return save(context, "paid", context.current.view);
  }
  const invoice = initKit().defineResource({
    name: "invoice",
    states: ["open", "paying", "paid"],
    view: z.object({ owner: z.string() }),
    idScope,
    history: { callers: true },
    async load(id, { ctx, principal }) {
      const row = await ctx.rows.get(tableOf(principal), id);
      if (!row || !principal.isStaff && row.view.owner !== (principal.tenant ?? "nobody")) return null;
      return { ...row, ...namesTenant === "load" && { tenant: row.view.owner } };
    },
    create: {
      title: "Create",
      input: z.object({ number: z.string().default("1") }),
      execute: ({ number }, context) =>
        save({ ...context, id: number }, "open", { owner: context.principal.tenant ?? "nobody" }),
    },
    transitions: {
      pay: { from: "open", to: "paid", title: "Pay", execute: pay },
      restart: {
        from: "open",
        to: "paying",
        title: "Restart the payment",
        execute: (_, context) => save(context, "paying", context.current.view),
      },
      collect: { from: "paying", to: "paid", title: "Collect", due: "now", execute: pay },
    },
  });
  const kit = createKit({
    resources: [invoice],
    principal: (auth) => auth?.token,
    system: ({ tenant }) => ({ id: "system", tenant }),
    onCall: (event) => world.events.push(event),
    onError: (error) => world.errors.push(error),
    ...(await site.start()).options,
    ...options,
  });
  const as = (principal) => (name: string, args = {}) =>
    actingAs(kit, principal).call(`invoice_${name}`, args);
  return {
    ...world,
    kit,
    as,
    movesOf: async (principal) =>
      (await as(principal)("history", ONE)).data.entries.map(({ capability }) => capability),
    /** A database's clock may be a moment behind. */
    async runTimersUntil(payments: number) {
      const end = Date.now() + 10_000;
      while (world.paid.length < payments && !world.errors.length && Date.now() < end) await runTimers(kit);
    },
  };
}

export function tenantCases(kind: SiteKind) {
  it("keeps apart the histories and effect keys of two tenants' records with one id", async () => {
    const { as, movesOf, keys } = await invoices(await kind.open(), tenant, { tenant });
    for (const principal of [ACME, ZEN]) await as(principal)("create");
    await as(ACME)("pay", ONE);
    expect([await movesOf(ACME), await movesOf(ZEN)]).toEqual([["invoice_pay", "invoice_create"], [
      "invoice_create",
    ]]);
    await as(ZEN)("pay", ONE);
    expect(new Set(keys).size).toBe(2);
  });

  it("runs the write of each of two tenants' callers who have one id and send one key", async () => {
    for (const [idScope, numbers] of [[tenant, ["1", "1"]], ["global", ["1", "2"]]]) {
      const { as } = await invoices(await kind.open(), idScope, { tenant });
      const results: unknown[] = [];
      for (const _ of [1, 2]) {
        for (const [index, principal] of [ACME, ZEN].entries()) {
          const { data, replayed } = await as(principal)("create", {
            number: numbers[index],
            idempotency_key: "2027-01",
          });
          results.push(`${data.owner} ${!!replayed}`);
        }
      }
      expect(results).toEqual(["acme false", "zen false", "acme true", "zen true"]);
    }
  });

  it("keeps two tenants' keys and effect keys apart for a write with no record", async () => {
    for (const callerId of [undefined, ({ id }) => String(id)]) {
      const report = initKit().defineCapability({
        name: "report",
        title: "Report",
        view: z.object({ owner: z.string(), key: z.string() }),
        execute: (_, { principal, effectKey }) => ({ data: { owner: principal.tenant, key: effectKey } }),
      });
      const { kit } = await invoices(await kind.open(), "global", {
        tenant,
        callerId,
        capabilities: [report],
      });
      const send = (principal) => actingAs(kit, principal).call("report", { idempotency_key: "2027-01" });
      const first = await send(ACME);
      // An author's `callerId` that gives both one name can't make the kit replay across tenants.
      if (callerId) expect((await refusal(send(ZEN))).kind).toBe("key_reused");
      else {
        const { data } = await send(ZEN);
        expect([data.owner, data.key === first.data.key]).toEqual(["zen", false]);
      }
      expect((await send(ACME)).data).toEqual(first.data);
    }
  });

  it("fails a write, and does not merge tenants, if `tenant` returns an object", async () => {
    const errors: string[] = [];
    const { kit } = await invoices(await kind.open(), "global", {
      tenant: (principal) => ({ name: principal.tenant }),
      onError: (error) => errors.push(error.message),
    });
    const { code } = await refusal(
      actingAs(kit, ACME).call("invoice_pay", { id: "1", idempotency_key: "k" }),
    );
    expect([code, errors]).toEqual(["INTERNAL", ["`tenant` must return a string"]]);
  });

  it("shows a principal that is the bearer token only as a digest", async () => {
    const { kit, events } = await invoices(await kind.open(), undefined);
    const call = (token: string, name: string, args) => kit.call(`invoice_${name}`, args, { token });
    await call("secret-of-ada", "create", { idempotency_key: "a" });
    expect((await call("secret-of-ada", "create", { idempotency_key: "a" })).replayed).toBe(true);
    await call("secret-of-bob", "pay", ONE);
    const history = await call("secret-of-eve", "history", ONE);
    expect(JSON.stringify([history, events])).not.toContain("secret-of");
    const [bob, ada] = history.data.entries.map(({ caller }) => caller);
    expect(events.slice(0, 3).map(({ caller }) => caller)).toEqual([ada, ada, bob]);
    expect([typeof ada, ada === bob]).toEqual(["string", false]);
  });

  for (const namesTenant of ["load", "execute"]) {
    it(`gives a timer that staff have set the tenant that ${namesTenant} returns`, async () => {
      const world = await invoices(await kind.open(), "global", { tenant }, { namesTenant });
      await world.as(ACME)("create");
      await world.as(STAFF)("restart", ONE);
      await world.runTimersUntil(1);
      expect([world.errors, (await world.as(ACME)("get", ONE)).state]).toEqual([[], "paid"]);
    });
  }

  it("runs each tenant's timer on that tenant's record", async () => {
    const { as, paid, errors, runTimersUntil } = await invoices(await kind.open(), tenant, { tenant });
    for (const name of ["create", "restart"]) {
      for (const principal of [ACME, ZEN]) await as(principal)(name, name === "create" ? {} : ONE);
    }
    await runTimersUntil(2);
    expect([errors, paid.sort()]).toEqual([[], ["acme", "zen"]]);
  });

  it('keeps the history of a resource that becomes idScope: "global", and shows it to staff too', async () => {
    const site = await kind.open();
    await (await invoices(site, undefined)).as(ACME)("create");
    const { as, movesOf } = await invoices(site, "global", { tenant });
    await as(STAFF)("pay", ONE);
    for (const principal of [ACME, STAFF]) {
      expect(await movesOf(principal)).toEqual(["invoice_pay", "invoice_create"]);
    }
    expect((await refusal(movesOf(ZEN))).code).toBe("NOT_FOUND");
  });

  it("pays once when three spellings of an id race, on one server or three", async () => {
    for (const count of [1, 3]) {
      const site = await kind.open();
      const servers: Awaited<ReturnType<typeof invoices>>[] = [];
      while (servers.length < count) servers.push(await invoices(site, undefined));
      await servers[0].as(ACME)("create", { number: "7" });
      const endings = await Promise.all(
        ["7", "07", "7 "].map((id, index) =>
          servers[index % count].as(ACME)("pay", { id }).then(({ state }) => state, ({ code }) => code)
        ),
      );
      expect(endings.sort()).toEqual(["ILLEGAL_TRANSITION", "ILLEGAL_TRANSITION", "paid"]);
      expect(servers.flatMap(({ paid }) => paid)).toEqual(["acme"]);
    }
  });
}
