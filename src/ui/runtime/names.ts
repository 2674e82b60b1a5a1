import type { Action } from "../../contract/wire.ts";

/**
 * The name that distinguishes an action from a record's other actions: its capability, or a grouped tool's
 * `action`.
 */
export function nameOf({ capability, args }: Action): string {
  return String(args.action ?? capability);
}

/**
 * Whether an action's name ends in a word, such as the `list` of `order_list`. For a card that has no
 * manifest.
 */
export function isNamed(action: Action, word: string): boolean {
  return `_${nameOf(action)}`.endsWith(`_${word}`);
}
