import { type ComponentChildren, h } from "preact";
import { isObject } from "../../../../base/objects.ts";
import { say } from "../context.ts";
import { isScalar, Scalar } from "./scalar.tsx";
import { type Entry, fieldEntries, itemEntries } from "./view.ts";

const LONG_TEXT = 44;

/** Any JSON value. */
export function Value({ entry }: { entry: Entry }): ComponentChildren {
  const { value } = entry;
  if (isScalar(value)) return <Scalar entry={entry} />;
  if (!Object.keys(value as object).length) return <span class="quiet">{say("none")}</span>;
  if (!Array.isArray(value)) return <Fields entries={fieldEntries(entry)} />;
  const items = itemEntries(entry);
  if (value.every(isObject)) {
    return <Table label={entry.label || say("values")} rows={items.map(fieldEntries)} />;
  }
  return (
    <ul class={value.every(isScalar) ? "chips" : "stack"}>
      {items.map((item) => (
        <li>
          <Value entry={item} />
        </li>
      ))}
    </ul>
  );
}

/** Fields, each under its label. */
export function Fields({ entries }: { entries: Entry[] }): ComponentChildren {
  const isWide = ({ value, view, path }: Entry): boolean =>
    !isScalar(value) || `${value}`.length > LONG_TEXT || view.fields?.[path]?.as === "text";
  return (
    <dl>
      {entries.map((entry) => (
        <div class={isWide(entry) ? "wide" : undefined}>
          <dt>{entry.label}</dt>
          <dd>
            <Value entry={entry} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Table({ label, rows }: { label: string; rows: Entry[][] }): ComponentChildren {
  const columns = columnsOf(rows);
  // A wide table scrolls sideways, and a keyboard can scroll only an element that has the focus.
  return (
    <div class="scroll" tabIndex={0} role="group" aria-label={label}>
      <table>
        <thead>
          <tr>
            <ColumnHeads columns={columns} />
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              <Cells row={row} columns={columns} />
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/**
 * Returns a table's columns: one entry for each field, taken from a row in which the field has a value if
 * there is such a row.
 */
export function columnsOf(rows: Entry[][]): Entry[] {
  const columns = new Map<string, Entry>();
  for (const entry of rows.flat()) if (columns.get(entry.path)?.value == null) columns.set(entry.path, entry);
  return [...columns.values()];
}

function classOf({ value, view, path }: Entry): string {
  const { as, references } = view.fields?.[path] ?? {};
  return as === "money" || typeof value === "number" && !references ? "field figure" : "field";
}

/** The heads of a table's columns. */
export function ColumnHeads({ columns }: { columns: Entry[] }): ComponentChildren {
  return columns.map((column) => <th scope="col" class={classOf(column)}>{column.label}</th>);
}

/** A row's cells. A column whose path goes through an array has several values in each cell. */
export function Cells({ row, columns }: { row: Entry[]; columns: Entry[] }): ComponentChildren {
  return columns.map((column) => {
    const found = row.filter(({ path }) => path === column.path);
    const entries = found.length ? found : [{ ...column, value: null }];
    return (
      <td class={classOf(column)} data-label={column.label}>
        {entries.map((entry, index) => [index > 0 && ", ", <Value entry={entry} />])}
      </td>
    );
  });
}
