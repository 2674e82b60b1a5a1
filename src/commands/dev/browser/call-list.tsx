import { type ComponentChildren, h } from "preact";
import { fieldsOf } from "../../../base/objects.ts";
import { card } from "../../../ui/card/browser/context.ts";
import { type Entry, RACE_SIZE } from "../wire.ts";
import { envelopeOf, errorOf } from "./calls.ts";
import { state } from "./state.ts";

const SOURCES: Partial<Record<Entry["source"], string>> = {
  card: "from the card",
  mcp: "over MCP",
  race: `${RACE_SIZE} times`,
  background: "in the background",
};

/** Who made a call, from where, and how long it took. */
export function originOf({ caller, source, durationMs }: Entry): string {
  const time = durationMs !== undefined && `${Math.max(1, Math.round(durationMs)).toLocaleString()} ms`;
  return [caller, SOURCES[source], time].filter(Boolean).join(" · ");
}

/** How a call ended, in a word. */
export function Outcome({ entry }: { entry: Entry }): ComponentChildren {
  const [envelope, error] = [envelopeOf(entry), errorOf(entry)];
  const [tone, word] = entry.race
    ? ["moving", `${entry.race.tallies[0].count} done`]
    : envelope
    ? ["good", fieldsOf(envelope).replayed ? "replayed" : "ok"]
    : [error?.code === "CONFIRMATION_REQUIRED" ? "waiting" : "bad", error?.code ?? "error"];
  return <span class={`badge ${tone}`}>{word}</span>;
}

/** The calls so far, newest first. */
export function CallList(): ComponentChildren {
  return (
    <section class="panel" aria-label="Calls">
      <header>
        <h2>Calls</h2>
      </header>
      {!state.entries.length && (
        <p class="placeholder">Calls from the form, the card and MCP clients appear here.</p>
      )}
      <ol class="calls">
        {state.entries.map((entry) => (
          <li key={entry.id}>
            <button
              type="button"
              aria-current={entry === state.selected}
              onClick={() => (state.selected = entry, card.redraw())}
            >
              <code>{entry.capability || "(no call)"}</code> <Outcome entry={entry} />{" "}
              <small>{originOf(entry)}</small>
            </button>
          </li>
        ))}
      </ol>
    </section>
  );
}
