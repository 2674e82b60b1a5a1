import { resultFields } from "../../app/outcome.ts";
import { card } from "./context.ts";

/** The rows that are ticked for a bulk action. They stay ticked while a record is open, and not after a bulk call. */
let ticked = { resource: "", ids: [] as string[] };

/** The ticked rows among those that are shown, in the list's order. */
export function selectedIds(): string[] {
  const { resource, items = [], refused } = resultFields(card.state.envelope);
  if (refused) ticked.ids = [];
  return items.map(({ id }) => id!).filter((id) => ticked.resource === resource && ticked.ids.includes(id));
}

/** Ticks just these rows of the shown list. */
export function select(ids: string[]): void {
  ticked = { resource: card.state.envelope!.resource, ids };
  card.redraw();
}
