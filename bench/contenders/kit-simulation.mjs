import assert from "node:assert/strict";
import { registerHooks } from "node:module";
import { simulate } from "@afford/chat-kit/testing";

// The example must use the copy of the library that the benchmark has just built.
registerHooks({
  resolve: (name, context, next) =>
    next(name, name.startsWith("@afford/") ? { ...context, parentURL: import.meta.url } : context),
});
const { SIMULATED_EXPENSES } = await import("../../tests/support/simulated-expenses.ts");

async function seconds(runs) {
  const began = performance.now();
  assert.equal((await simulate({ ...SIMULATED_EXPENSES, runs })).runs, runs);
  return (performance.now() - began) / 1000;
}

export default () => ({ answers: { seconds } });
