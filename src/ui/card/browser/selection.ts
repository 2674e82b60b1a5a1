import { resultFields } from "../../runtime/outcome.ts";
import { card } from "./context.ts";

/**
 * The rows that are selected for a bulk action. The selection is kept while a record is open, and cleared
 * after a bulk call.
 */
let ticked = { resource: "", ids: [] as string[] };

/** Returns the selected rows among those that are shown, in the list's order. */
export function selectedIds(): string[] {
  const { resource, items = [], refused } = resultFields(card.state.envelope);
  if (refused) ticked.ids = [];
  return items.map(({ id }) => id!).filter((id) => ticked.resource === resource && ticked.ids.includes(id));
}

/** Selects exactly these rows of the shown list. */
export function select(ids: string[]): void {
  ticked = { resource: card.state.envelope!.resource, ids };
  card.redraw();
}
