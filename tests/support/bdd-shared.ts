// What `#testing` is by default. It refuses what would work here but fail on Deno std's `expect`, so that such a
// test fails on every machine, and not only where JSR can be reached.
import { expect as jestExpect } from "./bdd.ts";

export { afterAll, afterEach, beforeAll, beforeEach, describe, it } from "./bdd.ts";

// deno-fmt-ignore
const MATCHERS = [
  "toBe", "toBeCloseTo", "toBeDefined", "toBeFalsy", "toBeGreaterThan", "toBeGreaterThanOrEqual", "toBeInstanceOf",
  "toBeLessThan", "toBeLessThanOrEqual", "toBeNaN", "toBeNull", "toBeTruthy", "toBeUndefined", "toContain",
  "toContainEqual", "toEqual", "toHaveLength", "toHaveProperty", "toMatch", "toMatchObject", "toStrictEqual", "toThrow",
];

const unshared = (what: string) =>
  new TypeError(`Cannot use ${what}: the main suite must also pass on Deno std's expect`);

/** Throws on a call that std's matcher would reject, or would not really check. */
function checkCall(name: string, received: unknown, [expected, ...rest]: unknown[]) {
  if (name === "toMatch" && !(expected instanceof RegExp)) throw unshared("toMatch without a RegExp");
  if (name === "toContain" && typeof received === "object" && !(received instanceof Promise)) {
    if (!Array.isArray(received)) throw unshared("toContain on an object that is not an array");
  }
  if (name === "toHaveProperty" && rest.length && !rest[0]) {
    throw unshared("toHaveProperty with a falsy value");
  }
  if (name === "toThrow" && typeof expected === "object") {
    if (!(expected instanceof RegExp || expected instanceof Error)) {
      throw unshared("toThrow with a plain object");
    }
  }
}

function restrict(matchers, received: unknown) {
  return new Proxy(matchers, {
    get(_, name: string) {
      if (name === "rejects" && typeof received === "function") throw unshared("rejects on a function");
      if (["not", "rejects", "resolves"].includes(name)) return restrict(matchers[name], received);
      if (!MATCHERS.includes(name)) throw unshared(String(name));
      return (...args: unknown[]) => {
        checkCall(name, received, args);
        return matchers[name](...args);
      };
    },
  });
}

const CONTAINING = ["arrayContaining", "objectContaining", "stringContaining", "stringMatching"];
const pick = (from, names: string[]) => Object.fromEntries(names.map((name) => [name, from[name]]));

export const expect = Object.assign(
  (received: unknown) => restrict(jestExpect(received), received),
  pick(jestExpect, ["any", "anything", "closeTo", ...CONTAINING]),
  { not: pick(jestExpect.not, CONTAINING) },
);
