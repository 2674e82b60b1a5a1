import { type ComponentChildren, Fragment, h } from "preact";
import { readOutcomeOf, type Refusal, resultFields } from "../../runtime/outcome.ts";
import type { Action, Envelope } from "../../../contract/wire.ts";
import type { HistoryEntry, HistoryPage } from "../../../contract/history.ts";
import { card, say } from "./context.ts";
import { RefusalNotice } from "./notice.tsx";
import { subjectOf } from "./offers.ts";
import { Time, Word } from "./values/scalar.tsx";

/** What has been read of the shown record's history. It is read again whenever the record is. */
let shown: Partial<HistoryPage> & { record?: Envelope; error?: Refusal } = {};

/** Undefined until the person has collapsed or expanded the history. */
let isUnfolded: boolean | undefined;

async function load(read: Action, cursor?: string): Promise<void> {
  const target = shown;
  const { result, error } = await readOutcomeOf(card.transport, { ...read, args: { ...read.args, cursor } });
  const page = resultFields(result).data as HistoryPage | undefined;
  // A second press may have asked for the same page.
  if (page?.entries && (!cursor || cursor === target.next_cursor)) {
    Object.assign(target, page, cursor && { entries: [...target.entries!, ...page.entries] });
  }
  target.error = error;
  card.redraw();
}

/** A record's history. In a chat it starts collapsed, and is read only when the person expands it. */
export function HistorySection({ read, record }: { read: Action; record: Envelope }): ComponentChildren {
  const isOpen = isUnfolded ?? !!card.page;
  return (
    <details
      class="fold"
      open={isOpen}
      onToggle={(event) => (isUnfolded = event.currentTarget.open, card.redraw())}
    >
      <summary>{say("history")}</summary>
      {isOpen && <Timeline read={read} record={record} />}
    </details>
  );
}

/** The entries of a history, newest first. `first` is its first page, if that has been read already. */
export function Timeline(
  { read, record, first }: { read: Action | undefined; record: Envelope; first?: HistoryPage },
): ComponentChildren {
  if (shown.record !== record) {
    // The old entries stay until the new ones have come.
    shown = {
      entries: subjectOf(shown.record) === subjectOf(record) ? shown.entries : undefined,
      ...first,
      record,
    };
    if (!first) load(read!);
  }
  const { entries, next_cursor: cursor, error } = shown;
  return (
    <>
      {entries?.length === 0 && <p class="quiet">{say("noHistory")}</p>}
      <ol class="timeline">{entries?.map(itemOf)}</ol>
      {error && <RefusalNotice error={error} />}
      {cursor && read && (
        <button type="button" class="link" onClick={() => load(read, cursor)}>{say("olderEntries")}</button>
      )}
    </>
  );
}

function itemOf(
  { title, from, to, at, caller, client_id: client, surface, summary }: HistoryEntry,
): ComponentChildren {
  const who = surface === "timer"
    ? [say("byTimer")]
    : [caller && say("byCaller", { caller }), client && say("viaClient", { client })];
  return (
    <li>
      <strong>{title}</strong> {from !== to && (
        <span class="quiet">
          → <Word name={to} />
        </span>
      )}
      {summary && <p dir="auto">{summary}</p>}
      <small>
        <Time iso={at} /> {who.filter(Boolean).join(" ")}
      </small>
    </li>
  );
}
