import { randomKey } from "../../base/random-key.ts";
import { AUTO_KEY } from "../../contract/kit.ts";
import type { Action, CallResult } from "../../contract/wire.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";
import type { Transport } from "./state.ts";

/** Sends a card's writes, each with an idempotency key. */
export interface KeyedWrites {
  /** Sends a write. A write that has not succeeded keeps its key when it is tried again. */
  send(call: Action): Promise<Outcome>;
  /** Must be called with each result that the card shows. */
  shown(result: CallResult | undefined): void;
}

/** A write that the person has tried, and that has not succeeded as far as the card knows. */
interface PendingWrite {
  key: string;
  call: Action;
  /** Whether the record has stopped offering this action since it was tried. */
  withdrawn?: boolean;
}

/**
 * Keeps one idempotency key for each write until it succeeds, so that a retry after a lost response is safe.
 */
export function keyedWrites(transport: Transport): KeyedWrites {
  const pending = new Map<string, PendingWrite>();

  function keyFor(call: Action): string {
    // The version is left out, because the card reads the record again after a lost response.
    const { confirm_token: _token, if_version: _version, ...args } = call.args;
    const name = JSON.stringify([call.capability, Object.entries(args).sort()]);
    if (!pending.has(name)) pending.set(name, { key: randomKey(), call });
    return pending.get(name)!.key;
  }

  async function send(call: Action): Promise<Outcome> {
    // The action that confirms a write already has its key.
    const given = call.args.idempotency_key ?? call.args[AUTO_KEY];
    const key = given ?? keyFor(call);
    const outcome = await outcomeOf(
      transport,
      given ? call : { ...call, args: { ...call.args, [AUTO_KEY]: key } },
    );
    for (const [name, write] of pending) if (outcome.result && write.key === key) pending.delete(name);
    return outcome;
  }

  /** Once a record has left a state and come back, the same button starts a new write. */
  function shown(result: CallResult | undefined): void {
    if (!result || "items" in result) return;
    for (const [name, write] of pending) {
      const { capability, args: { id, action } } = write.call;
      if (id !== result.id || !`${capability}_`.startsWith(`${result.resource}_`)) continue;
      const offered = result.allowed_next_actions.some((offer) =>
        offer.capability === capability && (capability !== result.resource || offer.args.action === action)
      );
      if (offered && write.withdrawn) pending.delete(name);
      write.withdrawn = !offered;
    }
  }

  return { send, shown };
}
