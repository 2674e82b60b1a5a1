// A kit whose stores or tenants could mix does not start.
import { describe, expect, it } from "#testing";
import { createKit, initKit, memoryHistory, memoryLedger, memoryScheduler } from "@afford/chat-kit";
import { z } from "zod";

const tenant = (principal) => principal.tenant;

function resource(name: string, declared = {}, due?: "now") {
  const close = {
    from: "open",
    to: "closed",
    title: "Close",
    due,
    execute: () => ({ state: "closed", view: {} }),
  };
  return initKit().defineResource({
    name,
    states: ["open", "closed"],
    view: z.object({}),
    load: () => ({ state: "open", view: {} }),
    transitions: { close },
    ...declared,
  });
}

const start = (resources, options = {}) => () =>
  createKit({ resources, ctx: null, principal: () => "ada", system: () => "system", ...options });

describe("a kit with tenants", () => {
  const [scoped, global, silent] = [
    resource("invoice", { idScope: tenant }),
    resource("plan", { idScope: "global" }),
    resource("note"),
  ];

  it("needs an idScope on every resource, and names the one that has none", () => {
    const message = '"note" needs an `idScope`';
    expect(start([silent], { tenant })).toThrow(message);
    expect(start([scoped, silent], { tenant })).toThrow(message);
    expect(start([silent, scoped], { callerId: tenant })).toThrow(message);
    expect(start([global, silent])).toThrow(message);
    expect(start([scoped, global], { tenant })).not.toThrow();
    expect(start([], { tenant })).not.toThrow();
  });

  it("needs tenant or callerId beside an idScope that is a function", () => {
    expect(start([scoped])).toThrow("set `tenant`, or a `callerId`");
    expect(start([scoped], { callerId: tenant })).not.toThrow();
    expect(start([global])).not.toThrow();
  });

  it('refuses any other text than "global" as an idScope', () => {
    for (const idScope of ["acme", "Global", ""]) {
      expect(() => start([resource("invoice", { idScope })], { tenant })()).toThrow("idScope");
    }
  });
});

describe("a kit with a transaction or a durable store", () => {
  const inMemory = () => ({ ledger: memoryLedger(), history: memoryHistory(), scheduler: memoryScheduler() });
  const usesAll = [resource("order", { history: true }, "now")];
  // An author's own store counts as durable. This one has a store's members, and not its marks.
  const own = (name: string) => Object.fromEntries(Object.entries(inMemory()[name]));
  const durables = {
    transaction: (run) => run({ ctx: null }),
    ledger: own("ledger"),
    history: own("history"),
    scheduler: own("scheduler"),
  };

  for (const [name, durable] of Object.entries(durables)) {
    it(`must name each store that it uses beside a ${name}`, () => {
      for (const missing of Object.keys(inMemory()).filter((store) => store !== name)) {
        expect(start(usesAll, { ...inMemory(), [name]: durable, [missing]: undefined }))
          .toThrow(`it has a \`${name}\` and no \`${missing}\``);
      }
      expect(start(usesAll, { ...inMemory(), [name]: durable })).not.toThrow();
    });

    it(`needs only a ledger beside a ${name}, if it has no history and no timers`, () => {
      expect(start([resource("order")], { ledger: memoryLedger(), [name]: durable })).not.toThrow();
    });
  }

  it("need name no other store beside one in memory", () => {
    for (const [name, store] of Object.entries(inMemory())) {
      expect(start(usesAll, { [name]: store })).not.toThrow();
    }
  });
});
