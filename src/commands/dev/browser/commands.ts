// What the author's controls do.
import { fieldsOf, pick } from "../../../base/objects.ts";
import { card } from "../../../ui/card/browser/context.ts";
import { placeIssues, wouldOverwrite } from "../../../ui/card/browser/draft/open-form.ts";
import { type Envelope, STATELESS } from "../../../contract/wire.ts";
import type { CallerChoice, CallRequest, Loaded, ToolList } from "../wire.ts";
import { type Arguments, beginForm, form, readArguments, readRaw, refreshForm } from "./arguments.ts";
import { addEntry, call, envelopeOf, errorOf, openRecord } from "./calls.ts";
import { post } from "./connection.ts";
import { capabilities, infoOf, type ShownEntry, state } from "./state.ts";

/** Shows a new run of the module. The chosen capability and caller are kept if the module still has them. */
export function showRun(loaded: Loaded): void {
  Object.assign(state, { loaded, isConnected: true, runs: state.runs + 1 });
  if (!loaded.overview) return card.redraw();
  const [{ callers }, { caller }] = [loaded.overview, state];
  if (!infoOf(state.capability)) {
    state.capability = (capabilities().find(({ kind }) => kind === "list") ?? capabilities()[0])?.name;
    Object.assign(state, { json: "{}", prefilled: undefined });
  }
  const isKnown = caller && (caller.label === undefined || callers.includes(caller.label));
  chooseCaller(isKnown ? caller : { label: callers[0] });
}

/** Acts as another caller, whose tools and allowed transitions may differ. */
export async function chooseCaller(caller: CallerChoice): Promise<void> {
  state.caller = caller;
  refreshForm();
  openRecord(state.record);
  showAfresh();
  card.redraw();
  const toolList = await post<ToolList>("/choose", { caller }).catch(() => undefined);
  if (state.caller === caller) state.toolList = toolList;
  card.redraw();
}

/** The result that was shown before a reload or a change of caller, until a newer one replaces it. */
let outdated: ShownEntry | undefined;

/** Replaces the shown result with a new read of its record or list. No other call is safe to repeat. */
async function showAfresh(): Promise<void> {
  const [old, { caller }] = [outdated = state.selected ?? outdated, state];
  state.selected = undefined;
  if (!old) return;
  const [envelope, source] = [envelopeOf(old), {
    capability: old.capability,
    title: "",
    args: fieldsOf(old.args),
  }];
  if (fieldsOf(envelope).state === STATELESS) return;
  const read = envelope ? card.reads.of(envelope, source) : card.reads.about(source);
  if (!read || !infoOf(read.capability)) return;
  const entry = await call({ capability: read.capability, args: read.args, source: "lookup" }).catch(() =>
    undefined
  );
  if (entry && state.caller === caller && !state.selected && !state.isSending) {
    addEntry(state.selected = entry);
  }
}

/** Opens a capability's form, with the open record's id if the capability accepts an id. */
export function chooseCapability(name: string): void {
  const [{ resource, input_schema: { properties = {} }, kind, prefill }, { record }] = [infoOf(name)!, state];
  const isAboutRecord = record?.resource === resource && !record.removed && kind !== "create" &&
    properties.id;
  const args = isAboutRecord
    ? { ...prefill && pick(fieldsOf(record.data), Object.keys(properties)), id: record.id }
    : {};
  Object.assign(state, { capability: name, json: JSON.stringify(args, null, 2), formError: undefined });
  state.prefilled = isAboutRecord && prefill ? record : undefined;
  beginForm();
  card.redraw();
}

/**
 * Switches between the form and raw JSON, and keeps the arguments. Invalid JSON stays on screen until it is
 * fixed.
 */
export function showRaw(isRaw: boolean): void {
  state.formError = undefined;
  state.isRaw = isRaw || !readRaw();
  if (!state.isRaw) beginForm();
  card.redraw();
}

/** Sends the form's call, once or as a race. */
export async function submit(source: "form" | "race"): Promise<void> {
  if (!form || state.isSending) return;
  state.formError = undefined;
  const args = readArguments(form);
  if (args) await send({ capability: form.info.name, args, source, keyed: state.keyed });
  else card.redraw();
}

/** Reads the record that these arguments were filled in from, if they were. */
async function readPrefilled({ id }: Arguments): Promise<Envelope | undefined> {
  const { prefilled } = state;
  if (!prefilled || id !== prefilled.id) return undefined;
  const entry = await call({ capability: `${prefilled.resource}_get`, args: { id }, source: "lookup" });
  return envelopeOf(entry) as Envelope | undefined;
}

/** Throws if the arguments would undo a change that was made after they were filled in, such as the card's. */
async function refuseConflict({ capability, args }: Omit<CallRequest, "caller">): Promise<void> {
  const [before, now] = [state.prefilled, await readPrefilled(args)];
  if (!now || !wouldOverwrite(Object.keys(args), before!, now, args)) return;
  throw new Error(
    `Conflict: the record has changed since this form was filled in. Choose ${capability} again to start from the latest.`,
  );
}

/** Makes a call, and shows it. */
async function send(request: Omit<CallRequest, "caller">): Promise<void> {
  state.isSending = true;
  card.redraw();
  try {
    await refuseConflict(request);
    const entry = state.selected = await call(request);
    const error = errorOf(entry);
    if (!infoOf(request.capability)?.read_only) refreshForm();
    if (error && form?.draft && form.info.name === request.capability) placeIssues(form.draft, error);
    addEntry(entry);
    // The form's own write is no conflict for its next one.
    const saved = error ? undefined : await readPrefilled(request.args);
    if (saved && state.capability === request.capability) state.prefilled = saved;
  } catch (error) {
    state.formError = String(fieldsOf(error).message);
  }
  state.isSending = false;
  card.redraw();
}
