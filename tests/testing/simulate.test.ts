import { createKit, defineCapability, initKit, manifestOf } from "@afford/chat-kit";
import { createRemoteKit } from "@afford/chat-kit/remote";
import { simulate } from "@afford/chat-kit/testing";
import { z } from "zod";
import { describe, expect, it } from "#testing";
import { BUGS, CALLERS, openOrders } from "../fixtures/planted-bugs.ts";

const DAY = 24 * 60 * 60 * 1000;
const callers = [{ token: "ada" }];

const failureOf = (options) =>
  simulate(options).then(
    (report) => Promise.reject(new Error(`It passed: ${JSON.stringify(report)}`)),
    (error) => error,
  );
const withBug = (bug, options = {}) => ({
  callers: CALLERS,
  open: ({ service }) => openOrders(service, bug),
  ...options,
});

/** A kit of capabilities with no record, each from its input and its `execute`. */
function kitOf(capabilities) {
  const define = ([name, [input, run = () => {}]]) =>
    defineCapability({
      name,
      title: name,
      input,
      view: z.null(),
      execute: async (input, context) => (await run(input, context), { data: null }),
    });
  return createKit({
    capabilities: Object.entries(capabilities).map(define),
    principal: (auth) => auth?.token === "ada" || null,
  });
}

/** Records that are made open. `transitions` gets the function that saves one. */
function timedProduct(transitions, holds = () => true) {
  const rows = new Map();
  const save = (id, state, view) =>
    rows.set(id, { id, state, view: { ...rows.get(id)?.view, ...view } }).get(id);
  const plan = initKit().defineResource({
    name: "plan",
    states: ["open", "ended"],
    view: z.object({ since: z.number(), ticks: z.int() }),
    load: (id) => rows.get(id),
    create: { title: "", execute: (_, { now }) => save(`p${rows.size}`, "open", { since: +now, ticks: 0 }) },
    transitions: transitions(save),
  });
  const kit = createKit({ resources: [plan], principal: () => "me", system: () => "system" });
  return { kit, invariants: { "each is right": () => [...rows.values()].every(holds) } };
}

const endsAfter = (days, save) => ({
  from: "open",
  to: "ended",
  title: "",
  internal: true,
  due: ({ view }) => view.since + days * DAY,
  execute: (_, { id }) => save(id, "ended"),
});

describe("simulate, with default settings", () => {
  it("passes a correct product, and reaches each of its writes", async () => {
    const { runs, calls, unreached } = await simulate(withBug(undefined));
    expect([runs, calls > 4000, unreached]).toEqual([100, true, []]);
  });

  for (const [bug, [headline, mostSteps]] of Object.entries(BUGS)) {
    it(`finds that ${bug}, in a few steps`, async () => {
      const { message, steps } = await failureOf(withBug(bug));
      expect(message.split("\n")[0]).toContain(headline);
      expect(steps.length).toBeLessThanOrEqual(mostSteps);
    });
  }
});

describe("the report of a failure", () => {
  it("says who called what, what the service did and how to see it again, although ids are random", async () => {
    const options = withBug("an order expires although it was charged");
    const { message, seed, steps } = await failureOf(options);
    const [id] = /\b[\da-f]{8}(?= as new)/.exec(steps[0]);
    expect(steps).toEqual([
      expect.stringMatching(/^acme\/\w+ calls order_create \{"cents":\d+/),
      expect.stringContaining(`calls order_approve {"id":"${id}"}. The call returns ${id} as approved`),
      expect.stringMatching(
        /calls order_pay .* bank acts on \{"cents":\d+\} under key 1.* fails with INTERNAL/,
      ),
      expect.stringContaining(`A timer runs order_expire on ${id}, which is then expired.`),
      expect.stringMatching(
        /^At the end, .* again, with the key of step 3. The call is refused with ILLEGAL_TRANSITION/,
      ),
    ]);
    expect(message).toContain(`  4. ${steps[3]}\n`);
    expect(message).toContain(`{ seed: ${seed}, runs: 1 }`);

    const again = await failureOf({ ...options, seed, runs: 1 });
    const timeless = (text: string) => text.replace(/\b[\da-f]{8}\b|\d{13}/g, "");
    expect(timeless(again.message)).toBe(timeless(message));
  });

  it("has the error as its cause, from a timer and from an invariant that throws", async () => {
    const { cause, message } = await failureOf(withBug("a timer trips on a missing field"));
    expect([cause instanceof TypeError, message]).toEqual([true, expect.stringContaining(cause.message)]);
    const thrown = new Error("3 is not 4");
    const invariants = { sums: () => Promise.reject(thrown) };
    const error = await failureOf({
      callers,
      open: () => ({ kit: kitOf({ a: [z.object({})] }), invariants }),
    });
    expect([error.cause, error.steps, error.message]).toEqual([
      thrown,
      [],
      expect.stringContaining("before any step"),
    ]);
  });
});

describe("a simulated run", () => {
  it("makes arguments that each kind of schema accepts, and names a write that it can't reach", async () => {
    const fields = {
      numbers: {
        a: z.int().min(-5).max(-2),
        b: z.number().gt(0).lt(1),
        c: z.int().multipleOf(25).positive(),
        d: z.number(),
      },
      text: { a: z.string().min(30).max(31), b: z.string().max(1), c: z.string().regex(/^\d{4}-\d\d$/) },
      formats: {
        a: z.email(),
        b: z.uuid(),
        c: z.url(),
        d: z.date(),
        e: z.iso.date(),
        f: z.iso.datetime({ precision: 0 }),
      },
      choices: {
        a: z.enum(["x", "y"]),
        b: z.union([z.int(), z.literal("all")]).nullable(),
        c: z.boolean().optional(),
      },
      nested: { a: z.array(z.object({ b: z.bigint() })).min(4), file: z.file().mime(["image/png"]) },
    };
    const refused = new Set();
    const kit = kitOf({
      ...Object.fromEntries(Object.entries(fields).map(([name, shape]) => [name, [z.object(shape)]])),
      iban: [z.object({ iban: z.string().regex(/^DE\d{20}$/) })],
    });
    const call = (name, ...rest) =>
      kit.call(name, ...rest).catch((
        error,
      ) => (refused.add(name), Promise.reject(error)));
    const options = { callers, open: () => ({ kit: { ...kit, call } }), runs: 10 };
    expect([(await simulate(options)).unreached, [...refused]]).toEqual([["iban"], ["iban"]]);
    const inputs = { iban: () => ({ iban: "DE".padEnd(22, "0") }) };
    expect((await simulate({ ...options, inputs })).unreached).toEqual([]);
  });

  it("gives a reference and `inputs` the ids that it has seen, also of seeded records", async () => {
    const { defineResource } = initKit();
    const person = (id) => ({ id, state: "here", view: {} });
    const customer = defineResource({
      name: "customer",
      states: ["here"],
      view: z.object({}),
      load: person,
      list: { title: "", execute: () => ({ items: [person("41"), person("42")] }) },
    });
    const seen = new Set();
    const order = defineResource({
      name: "order",
      states: ["here"],
      view: z.object({}),
      fields: { customer_id: { references: "customer" } },
      load: person,
      create: {
        title: "",
        input: z.object({ customer_id: z.int() }),
        execute: ({ customer_id }) => (seen.add(customer_id), person("o")),
      },
    });
    const open = () => ({ kit: createKit({ resources: [customer, order], principal: () => "me" }) });
    await simulate({ callers, open, runs: 1 });
    const inputs = { order_create: (_, { ids }) => ({ customer_id: ids("customer").length }) };
    await simulate({ callers, open, runs: 1, inputs });
    expect(seen).toEqual(new Set([41, 42, 2]));
  });

  it("has a clock that only moves forward, and closes each product", async () => {
    const [runs, closed] = [[], []];
    function open() {
      const times = runs[runs.push([]) - 1];
      return {
        kit: kitOf({ tick: [z.object({}), (_, { now }) => times.push(+now)] }),
        close: () => closed.push(times),
      };
    }
    await simulate({ callers, open, runs: 30 });
    expect(closed).toEqual(runs.map((times) => times.toSorted((a, b) => a - b)));
    expect(Math.max(...runs.flat())).toBeGreaterThan(Date.now() + DAY);
  });

  it("reaches a yearly timer, and names one that is further off", async () => {
    const open = () =>
      timedProduct((save) => ({ lapse: endsAfter(365, save), rot: endsAfter(99_999, save) }));
    expect((await simulate({ callers, open, runs: 20 })).unreached).toEqual(["plan_rot"]);
  });

  it("holds back a timer that repeats each second, lets the others run, and says so", async () => {
    const transitions = (save) => ({
      lapse: endsAfter(30, save),
      tick: {
        from: "open",
        title: "",
        internal: true,
        due: ({ view }) => view.since + view.ticks * 1000,
        execute: (_, { id, current }) => save(id, "open", { ticks: current.view.ticks + 1 }),
      },
    });
    const options = (holds) => ({ callers, open: () => timedProduct(transitions, holds), runs: 1, steps: 1 });
    expect((await simulate(options(({ state }) => state === "ended"))).unreached).toEqual([]);
    const { message } = await failureOf(options(({ view }) => view.ticks > 2000));
    expect(message).toContain("plan_tick ran 2000 times in one step, and was held back");
  });

  it("fails an invariant that returns a count, a message or null", async () => {
    for (const verdict of [0, "the books are wrong", null]) {
      const open = () => ({ kit: kitOf({ a: [z.object({})] }), invariants: { books: () => verdict } });
      expect((await failureOf({ callers, open })).message).toContain(
        "An invariant returns true or false, not",
      );
    }
  });

  it("repeats what a service has failed, so that each request takes effect once", async () => {
    let outages = 0;
    function open({ service }) {
      const [bank, wanted] = [service("bank"), new Set()];
      const send = (
        _,
        { effectKey },
      ) => (wanted.add(effectKey),
        bank.send(effectKey, 1).catch((error) => (outages++, Promise.reject(error))));
      return {
        kit: kitOf({ pay: [z.object({}), send] }),
        invariants: { once: () => bank.effects.length === wanted.size },
      };
    }
    await simulate({ callers, open, runs: 5 });
    expect(outages).toBeGreaterThan(10);
  });
});

describe("a mistake in the options of simulate", () => {
  const kit = kitOf({ a: [z.object({})] });
  const remote = createRemoteKit({ manifest: manifestOf(kit), call: () => Promise.reject() });
  const mistakes = [
    [{ callers: ["ada"] }, "must list at least one caller"],
    [{ callers: [{ token: "adda" }] }, "the kit refuses adda"],
    [{ runs: 0 }, "at least 1"],
    [{ invariants: {} }, "`invariants` is not an option"],
    [{ inputs: { b: () => ({}) } }, '`inputs` names "b"'],
    [{ open: () => kit }, "must return { kit, invariants }"],
    [{ open: () => ({ kit, invariant: {} }) }, "has returned `invariant`"],
    [{ open: () => ({ kit, invariants: { a: true } }) }, 'the invariant "a" must be a function'],
    [{ open: () => ({ kit: remote }) }, "on a remote kit"],
  ];
  for (const [options, message] of mistakes) {
    it(`is refused with: ${message}`, async () =>
      expect((await failureOf({ callers, open: () => ({ kit }), ...options })).message).toContain(message));
  }
});
