// What the author's controls do.
import { fieldsOf, pick } from "../../../base/objects.ts";
import { card } from "../../../ui/card/browser/context.ts";
import { placeIssues } from "../../../ui/card/browser/draft/open-form.ts";
import type { CallerChoice, CallRequest, Loaded, ToolList } from "../wire.ts";
import { beginForm, form, readArguments, readRaw, refreshForm } from "./arguments.ts";
import { addEntry, call, errorOf, openRecord } from "./calls.ts";
import { post } from "./connection.ts";
import { capabilities, infoOf, state } from "./state.ts";

/** Shows a new run of the module. The chosen capability and caller are kept if the module still has them. */
export function showRun(loaded: Loaded): void {
  Object.assign(state, { loaded, isConnected: true, runs: state.runs + 1 });
  if (!loaded.overview) return card.redraw();
  const [{ callers }, { caller }] = [loaded.overview, state];
  if (!infoOf(state.capability)) {
    state.capability = (capabilities().find(({ kind }) => kind === "list") ?? capabilities()[0])?.name;
    state.json = "{}";
  }
  const isKnown = caller && (caller.label === undefined || callers.includes(caller.label));
  chooseCaller(isKnown ? caller : { label: callers[0] });
}

/** Acts as another caller, whose tools and allowed transitions may differ. */
export async function chooseCaller(caller: CallerChoice): Promise<void> {
  state.caller = caller;
  refreshForm();
  openRecord(state.record);
  card.redraw();
  const toolList = await post<ToolList>("/choose", { caller }).catch(() => undefined);
  if (state.caller === caller) state.toolList = toolList;
  card.redraw();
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

/** Makes a call, and shows it. */
export async function send(request: Omit<CallRequest, "caller">, caller?: CallerChoice): Promise<void> {
  state.isSending = true;
  card.redraw();
  try {
    const entry = state.selected = await call(request, caller);
    const error = errorOf(entry);
    if (!infoOf(request.capability)?.read_only) refreshForm();
    if (error && form?.draft && form.info.name === request.capability) placeIssues(form.draft, error);
    addEntry(entry);
  } catch (error) {
    state.formError = String(fieldsOf(error).message);
  }
  state.isSending = false;
  card.redraw();
}
