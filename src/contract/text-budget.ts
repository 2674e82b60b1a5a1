import type { Kit } from "./kit.ts";

/** How large a result for a model may be, unless the kit says otherwise. Codex cuts one at 12,000 bytes. */
export const DEFAULT_TEXT_BUDGET = 10_000;

/** Where a kit keeps its `textBudget`. It is an ordinary property, so a `{ ...kit }` wrapper keeps it. */
export const TEXT_BUDGET: unique symbol = Symbol.for("@afford/chat-kit/text-budget");

/** A kit's `textBudget`, as a number that JSON can hold. */
export function textBudgetOf(kit: Kit): number {
  return Math.min(
    (kit as { [TEXT_BUDGET]?: number })[TEXT_BUDGET] ?? DEFAULT_TEXT_BUDGET,
    Number.MAX_SAFE_INTEGER,
  );
}
