import { type ComponentChildren, Fragment, h } from "preact";
import { humanize } from "../../runtime/wording.ts";
import { confirmationOf } from "../../../contract/error.ts";
import type { Envelope, ListEnvelope } from "../../../contract/wire.ts";
import { Button } from "./buttons.tsx";
import { card, say } from "./context.ts";
import { Filters, isFiltered } from "./form/filters.tsx";
import { RefusalNotice } from "./notice.tsx";
import { select, selectedIds } from "./selection.ts";
import { Badge, isScalar } from "./values/scalar.tsx";
import { Cells, ColumnHeads, columnsOf } from "./values/value.tsx";
import {
  entriesAt,
  type Entry,
  kindAndId,
  otherEntries,
  recordNameOf,
  rootEntry,
  type View,
} from "./values/view.ts";

/** How many fields a list shows if it declares no `columns`. */
const COLUMNS = { chat: 3, page: 5 };

interface Props {
  list: ListEnvelope;
  view: View;
  /** Whether the list offers a bulk action. */
  isSelectable: boolean;
}

/** A list with its filters, or the result of a bulk call with its refusals. */
export function ListBody({ list, view, isSelectable }: Props): ComponentChildren {
  const { reads, state: { source, previous } } = card;
  const { resource, items, refused } = list;
  const read = reads.of(list, source);
  function subjectOf(id: string): string {
    const row = previous && "items" in previous && previous.items.find((item) => item.id === id);
    return row ? recordNameOf(row, view) : kindAndId({ resource, id });
  }
  return (
    <>
      {read && <Filters read={read} />}
      {refused?.map(({ id, error }) => <RefusalNotice error={error} subject={subjectOf(id)} />)}
      {items.length > 0
        ? <Rows list={list} view={view} isSelectable={isSelectable} />
        : read && <p class="placeholder">{say(isFiltered(read) ? "noMatches" : "emptyList")}</p>}
    </>
  );
}

/** A table in which each row opens its record. */
function Rows({ list: { resource, items }, view, isSelectable }: Props): ComponentChildren {
  const { store, page } = card;
  const selected = isSelectable && selectedIds();
  const fieldsOf = (item: Envelope): Entry[] =>
    view.columns?.filter((path) => path !== view.heading).flatMap((path) =>
      entriesAt(rootEntry(item.data, view), path)
    ) ??
      otherEntries(item, view);
  const rows = items.map((item) => ({ item, name: recordNameOf(item, view), fields: fieldsOf(item) }));
  const all = columnsOf(rows.map(({ fields }) => fields));
  const columns = view.columns?.flatMap((path) => all.filter((column) => column.path === path)) ??
    all.filter(({ path, value }) => path !== "id" && path !== view.heading && isScalar(value)).slice(
      0,
      page ? COLUMNS.page : COLUMNS.chat,
    );

  function openRow(event: MouseEvent, item: Envelope): void {
    if (event.detail <= 1 && getSelection()?.isCollapsed !== false) store.open(item);
  }
  return (
    <table class="list">
      <thead>
        <tr>
          {selected && (
            <Checkbox
              selected={selected}
              ids={items.map(({ id }) => id!)}
              label={say("selectAll")}
            />
          )}
          <th scope="col">{humanize(resource)}</th>
          <ColumnHeads columns={columns} />
          <th scope="col" class="state">{say("state")}</th>
        </tr>
      </thead>
      <tbody>
        {rows.map(({ item, name, fields }) => (
          <tr
            key={item.id}
            onClick={(event) => openRow(event, item)}
          >
            {selected && (
              <Checkbox selected={selected} ids={[item.id!]} label={say("selectRow", { title: name })} />
            )}
            <th scope="row">
              <Button
                class="row"
                data-focus={`${resource} ${item.id}`}
                onPress={() => store.open(item)}
              >
                {name}
              </Button>
            </th>
            <Cells row={fields} columns={columns} />
            <td class="state">
              <Badge state={item.state} removed={item.removed} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/**
 * Whether a form or a confirmation is open. It applies to the rows that were selected, so the selection must
 * not change.
 */
function isSelectionLocked(): boolean {
  const { flow: { form }, state: { error } } = card;
  return !!(form ?? (error && confirmationOf(error)));
}

function Checkbox(
  { selected, ids, label }: { selected: string[]; ids: string[]; label: string },
): ComponentChildren {
  const others = selected.filter((id) => !ids.includes(id));
  const count = selected.length - others.length;
  const isTicked = count === ids.length;
  return (
    <td class="tick" onClick={(event) => event.stopPropagation()}>
      <label>
        <input
          type="checkbox"
          aria-label={label}
          checked={isTicked}
          disabled={isSelectionLocked()}
          indeterminate={count > 0 && !isTicked}
          onChange={() => select(isTicked ? others : [...others, ...ids])}
        />
      </label>
    </td>
  );
}
