import type { Action } from "../core/contract/wire.ts";

/** What tells an action from a record's others: its capability, or the `action` of a grouped tool. */
export function nameOf({ capability, args }: Action): string {
  return String(args.action ?? capability);
}

/** Whether an action's name ends in a word, such as the `list` of `order_list`. A card may have no manifest. */
export function isNamed(action: Action, word: string): boolean {
  return `_${nameOf(action)}`.endsWith(`_${word}`);
}
