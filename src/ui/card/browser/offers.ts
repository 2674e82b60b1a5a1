import { isNextPage } from "../../runtime/back-stack.ts";
import { isNamed } from "../../runtime/names.ts";
import { resultFields } from "../../runtime/outcome.ts";
import { isWait } from "../../runtime/polling.ts";
import type { CardState } from "../../runtime/state.ts";
import type { Action, CallResult } from "../../../contract/wire.ts";

/** A result's next actions, grouped by where the card shows them. */
export interface Offers {
  /** A list's create, which is shown above the list. */
  creates: Action[];
  /** A list's bulk actions, which are for the selected rows. */
  bulks: Action[];
  /** The read of a record's history, which is drawn in place. */
  history?: Action;
  /** All other actions, including those that only the refusal offers. */
  buttons: Action[];
}

/** Identifies an action among those that are offered, whatever the record's version. */
export function keyOf({ capability, args }: Action): string {
  const { if_version: _, ...rest } = args;
  return JSON.stringify([capability, rest]);
}

/** Identifies what a result is about, whatever its state. */
export function subjectOf(result: CallResult | undefined): string {
  const { resource, id, refused } = resultFields(result);
  return JSON.stringify([resource, id, !!refused]);
}

/** An action as a result offers it now, with the record's latest version. */
export function offerFor(action: Action, result: CallResult | undefined): Action | undefined {
  return result?.allowed_next_actions.find((offer) => keyOf(offer) === keyOf(action));
}

/**
 * Groups the actions that the shown result and its refusal offer. `kindOf` returns undefined if there is no
 * manifest.
 */
export function offersOf(
  { envelope, error }: CardState,
  kindOf: (action: Action) => string | undefined,
): Offers {
  const offers: Offers = { creates: [], bulks: [], buttons: [] };
  const own = envelope?.allowed_next_actions ?? [];
  const instead = error?.allowed_next_actions?.filter((action) => !offerFor(action, envelope)) ?? [];
  const is = (action: Action, kind: string, word = kind): boolean => {
    const known = kindOf(action);
    return known ? known === kind : isNamed(action, word);
  };

  for (const action of [...own, ...instead]) {
    if (envelope && isWait(action, envelope)) continue;
    if (is(action, "history")) offers.history ??= action;
    else if (!envelope || !("items" in envelope) || !own.includes(action) || isNextPage(envelope, action)) {
      offers.buttons.push(action);
    } else if (is(action, "bulk", "many")) offers.bulks.push(action);
    else offers.creates.push({ intent: "primary", ...action });
  }
  return offers;
}
