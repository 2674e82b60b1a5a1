// Makes calls, lists them, and follows the record that they are about.
import { fieldsOf } from "../../../base/objects.ts";
import { resultFields } from "../../../ui/runtime/outcome.ts";
import { card } from "../../../ui/card/browser/context.ts";
import {
  type CallResult,
  type Envelope,
  type ErrorBody,
  isCallResult,
  STATELESS,
} from "../../../contract/wire.ts";
import type { CallRequest, Entry } from "../wire.ts";
import { post } from "./connection.ts";
import { infoOf, type ShownEntry, state } from "./state.ts";

const MAX_ENTRIES = 200;

/** An entry's envelope, if it succeeded. */
export function envelopeOf({ result }: Entry): CallResult | undefined {
  return isCallResult(result?.structuredContent) ? result.structuredContent : undefined;
}

/** An entry's refusal, if it has one. */
export function errorOf({ result }: Entry): ErrorBody["error"] | undefined {
  return result?.isError ? fieldsOf(result.structuredContent).error as ErrorBody["error"] : undefined;
}

/** Makes a call, as the chosen caller unless another is named. */
export async function call(
  request: Omit<CallRequest, "caller">,
  choice = state.caller ?? {},
  signal?: AbortSignal,
): Promise<ShownEntry> {
  return { ...await post<Entry>("/call", { ...request, caller: choice }, signal), choice };
}

/** Adds an entry to the list, and marks its record in the diagram. */
export function addEntry(entry: ShownEntry): void {
  const [envelope, info, { since }] = [envelopeOf(entry), infoOf(entry.capability), fieldsOf(entry.args)];
  // A live card calls `wait` every 20 seconds, and the result usually says that nothing has changed.
  if (info?.kind === "wait" && since && since === fieldsOf(envelope).stamp && entry.source === "card") return;
  if (isRepeatedList(entry)) return;
  state.entries = [entry, ...state.entries].slice(0, MAX_ENTRIES);
  // A card that has just been closed may still get a response.
  if (entry.source !== "card") state.selected ??= entry;
  if (!isSideRead(entry)) followRecord(entry);
  card.redraw();
}

/** Whether a card has read its live list again, and found no change. */
function isRepeatedList(entry: Entry): boolean {
  if (entry.source !== "card" || infoOf(entry.capability)?.kind !== "list") return false;
  const summaryOf = (one: Entry): string =>
    JSON.stringify([
      one.caller,
      resultFields(envelopeOf(one)).items?.map(({ id, state, data }) => [id, state, data]),
    ]);
  const last = state.entries.find(({ capability, args }) =>
    capability === entry.capability && JSON.stringify(args) === JSON.stringify(entry.args)
  );
  return !!last && summaryOf(last) === summaryOf(entry);
}

/**
 * Whether a card made this read only to get the name of a linked record. Only a list's card opens other
 * records.
 */
function isSideRead({ source, capability, args }: Entry): boolean {
  const [info, shown] = [infoOf(capability), infoOf(state.selected?.capability)];
  if (source !== "card" || !info?.read_only) return false;
  const isOpen = info.resource === state.record?.resource && fieldsOf(args).id === state.record.id;
  return !isOpen && !(shown?.kind === "list" && shown.resource === info.resource);
}

function followRecord(entry: ShownEntry): void {
  const [envelope, info, { id }] = [envelopeOf(entry), infoOf(entry.capability), fieldsOf(entry.args)];
  const isOwn = entry.source !== "mcp" && JSON.stringify(entry.choice) === JSON.stringify(state.caller);
  const record = envelope && !("items" in envelope) && envelope.state !== STATELESS ? envelope : undefined;
  if (record && isOwn && info?.kind !== "history") state.record = record;
  else if (info && !record && isOwn && typeof id === "string") openRecord({ resource: info.resource, id });
  // The diagram shows what the chosen caller may do, so it can't use another caller's envelope.
  else if (info && !info.read_only) openRecord(state.record);
}

let latestRead: unknown;

/** Reads a record as the chosen caller, for the diagram. One that they can't read is closed. */
export async function openRecord(record: Pick<Envelope, "resource" | "id"> | undefined): Promise<void> {
  const capability = `${record?.resource}_get`;
  if (!record || !infoOf(capability)) return;
  const before = state.record;
  const reading = latestRead = call({ capability, args: { id: record.id }, source: "lookup" });
  const entry = await reading.catch(() => undefined);
  if (!entry || reading !== latestRead || state.record !== before && before?.id === record.id) return;
  state.record = envelopeOf(entry) as Envelope | undefined;
  card.redraw();
}
