import { randomKey } from "../../base/random-key.ts";
import { AUTO_KEY } from "../../contract/kit.ts";
import type { Action, CallResult } from "../../contract/wire.ts";
import { type Outcome, outcomeOf, resultFields } from "./outcome.ts";
import type { Transport } from "./state.ts";

/** Sends a card's writes, each with an idempotency key. */
export interface KeyedWrites {
  /** Sends a write. A write that has not succeeded keeps its key when it is tried again. */
  send(call: Action): Promise<Outcome>;
  /** Must be called with each result that the card shows. */
  shown(result: CallResult | undefined): void;
  /** Ends the key of each write whose outcome the person could see, now that they have moved on from it. */
  moveOn(): void;
}

/** A write that the person has tried, and that has not succeeded as far as the card knows. */
interface PendingWrite {
  key: string;
  call: Action;
  /** What the card showed when it was first tried. */
  before: CallResult | undefined;
  /** Whether an attempt ended with an unknown outcome. */
  wasLost?: boolean;
  /** Whether the card has since shown a change to that record or list. */
  hasChanged?: boolean;
  /** Whether the record has stopped offering this action since it was tried. */
  withdrawn?: boolean;
}

/**
 * Keeps one idempotency key for each write, so that a retry after a lost response is safe. A key ends when the
 * person has seen the outcome or has moved on, so that the same arguments can then make a new write.
 */
export function keyedWrites(transport: Transport): KeyedWrites {
  const pending = new Map<string, PendingWrite>();
  let latest: CallResult | undefined;

  function keyFor(call: Action): string {
    // The version is left out, because the card reads the record again after a lost response.
    const { confirm_token: _token, if_version: _version, ...args } = call.args;
    const name = JSON.stringify([call.capability, Object.entries(args).sort()]);
    if (!pending.has(name)) pending.set(name, { key: randomKey(), call, before: latest });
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
    const [name, write] = [...pending].find(([, write]) => write.key === key) ?? [];
    if (outcome.error) {
      if (write && outcome.error.details?.outcome) write.wasLost = true;
    } else if (write?.wasLost) pending.delete(name!);
    // Unlike a retry, a new write shows that the person has left the earlier ones behind.
    else pending.clear();
    return outcome;
  }

  function shown(result: CallResult | undefined): void {
    latest = result;
    for (const write of pending.values()) write.hasChanged ||= isChangeOf(write.before, result);
    endWithdrawn(result);
  }

  function moveOn(): void {
    for (const [name, write] of pending) if (write.hasChanged) pending.delete(name);
  }

  /** Once a record has left a state and come back, the same button starts a new write. */
  function endWithdrawn(result: CallResult | undefined): void {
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

  return { send, shown, moveOn };
}

/** Whether two results show the same record or list, with different contents. */
function isChangeOf(before: CallResult | undefined, after: CallResult | undefined): boolean {
  const [was, is] = [resultFields(before), resultFields(after)];
  return before !== after && was.resource === is.resource && was.id === is.id &&
    JSON.stringify(contentsOf(before)) !== JSON.stringify(contentsOf(after));
}

function contentsOf(result: CallResult | undefined): unknown {
  const { state, version, data, items, total } = resultFields(result);
  return [state, version, data, total, items?.map(contentsOf)];
}
