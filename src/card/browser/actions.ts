import { isNextPage } from "../../app/history.ts";
import type { CardState } from "../../app/state.ts";
import type { Action, Envelope } from "../../core/contract/wire.ts";
import { button, type Child, h } from "./dom.ts";

const MAX_BULK_IDS = 100;

/** Identifies an action among those that are offered, whatever the record's version. */
export function keyOf({ capability, args }: Action): string {
  const { if_version: _, ...rest } = args;
  return JSON.stringify([capability, rest]);
}

const nameOf = ({ capability, args }: Action): string => String(args.action ?? capability);
const isBulk = (action: Action): boolean => nameOf(action).endsWith("_many");

/** A list's bulk action, for the rows as they are now: pages may have been added, and records changed. */
function forShownItems(bulk: Action, items: Envelope[]): Action[] {
  const ids = items
    .filter((item) => item.allowed_next_actions.some((action) => `${nameOf(action)}_many` === nameOf(bulk)))
    .slice(0, MAX_BULK_IDS).map(({ id }) => id);
  if (!ids.length) return [];
  // Only a list's create is its main button.
  const intent = bulk.intent === "destructive" ? bulk.intent : undefined;
  return [{ ...bulk, intent, args: { ...bulk.args, ids } }];
}

/** What the result offers, and what a refusal offers beyond that. A list's create stands above it. */
export function offersOf({ envelope, error }: CardState): { above: Action[]; below: Action[] } {
  const items = envelope && "items" in envelope ? envelope.items : undefined;
  const own = (envelope?.allowed_next_actions ?? [])
    .flatMap((action) => items && isBulk(action) ? forShownItems(action, items) : action);
  const creates = own.filter((action) => items && !isBulk(action) && !isNextPage(envelope, action));
  const instead = error?.allowed_next_actions?.filter((action) => !own.map(keyOf).includes(keyOf(action))) ??
    [];
  return {
    above: creates.map((action) => ({ intent: "primary", ...action })),
    below: [...own.filter((action) => !creates.includes(action)), ...instead],
  };
}

/** An action's button, styled by its intent. A `final` one ends a form or a question, and stands out. */
export function actionButton(action: Action, press: () => void, final = false, props = {}): HTMLElement {
  const { title, intent, args: { ids } } = action;
  const label = isBulk(action) && Array.isArray(ids) ? `${title} (${ids.length})` : title;
  const solid = final || intent === "primary" ? "solid" : "";
  const className = intent === "destructive" ? `danger ${solid}` : solid;
  return button(label, className, press, { "data-focus": !final && keyOf(action), ...props });
}

/** The button that closes a form or a question. */
export function cancelButton({ title }: Action, press: () => void): HTMLElement {
  return button(/^cancel/i.test(title) ? "Go back" : "Cancel", "", press);
}

/** A row of actions. */
export function actionBar(actions: Action[], choose: (action: Action) => void): Child {
  return actions.length > 0 &&
    h("div", { class: "buttons" }, actions.map((action) => actionButton(action, () => choose(action))));
}

/** The question that the kit asks before an action. Focus goes to it, and not to the button that agrees. */
export function confirmation(
  question: string,
  action: Action,
  agree: () => void,
  decline: () => void,
): Child {
  return h(
    "div",
    { class: "question", role: "alertdialog", "aria-labelledby": "question", tabindex: -1 },
    h("p", { id: "question" }, question),
    h("div", { class: "buttons" }, actionButton(action, agree, true), cancelButton(action, decline)),
  );
}
