// What happens between pressing an action's button and seeing its result: the form, the confirmation and
// cancelling.
import { isNextPage } from "../../runtime/back-stack.ts";
import { readOutcomeOf, type Refusal, resultFields } from "../../runtime/outcome.ts";
import { RECORD_CHANGED } from "../../runtime/confirmations.ts";
import type { EnvelopeStore } from "../../runtime/state.ts";
import { confirmationOf } from "../../../contract/error.ts";
import type { Action, Envelope } from "../../../contract/wire.ts";
import type { JsonSchema } from "../../../schema/json-schema.ts";
import { card, type Flow, say } from "./context.ts";
import { focusSoon } from "./focus.ts";
import { allParts, isEdited } from "./draft/draft.ts";
import { inputAskedBy, inputOf } from "./draft/input.ts";
import {
  beginForm,
  type OpenForm,
  pathsReliedOn,
  placeIssues,
  rebaseForm,
  sharedFields,
  stillFilled,
  wouldOverwrite,
} from "./draft/open-form.ts";
import { keyOf, offerFor, subjectOf } from "./offers.ts";

/**
 * How long a new confirmation ignores taps. On a slow phone, an impatient second tap comes within this time.
 */
export const SETTLE_MS = 800;

const NOT_CHECKED: Refusal = { code: "UNAVAILABLE", kind: "not_checked", message: "" };

/** Creates the flow for a store. It calls `redraw` after each change to the store or the flow. */
export function createFlow(store: EnvelopeStore, redraw: () => void): Flow {
  const now = store.getSnapshot;
  /** Forms that were left with something typed in them, by their action. */
  const kept = new Map<string, OpenForm>();
  let before = now();
  let settleTimer: ReturnType<typeof setTimeout> | undefined;

  const hasTyping = (): boolean => !!flow.form && isEdited(flow.form.draft);

  function leaveForm(): void {
    if (hasTyping()) kept.set(keyOf(flow.form!.action), flow.form!);
    flow.form = flow.conflict = flow.caveat = undefined;
  }

  function choose(action: Action): void {
    const info = store.capabilityOf(action);
    const input = inputOf(action, info);
    const isPlainRead = (action.intent === "poll" || info?.kind === "list") && !input?.required?.length;
    leaveForm();
    if (!input || isPlainRead || isNextPage(now().envelope, action)) run(action);
    else open(action, input);
  }

  function open(action: Action, input: JsonSchema): void {
    const [{ envelope }, { id, ids }, key] = [now(), action.args, keyOf(action)];
    const record = id != null && id === resultFields(envelope).id ? envelope as Envelope : undefined;
    const info = store.capabilityOf(action);
    const { items = [] } = resultFields(envelope);
    const shared = Array.isArray(ids) && sharedFields(items.filter((item) => ids.includes(item.id)));
    flow.form = kept.get(key) ??
      beginForm({ action, info, input, record, shared, standsAlone: !record && !ids, attempts: [] });
    kept.delete(key);
    focusSoon("form");
    store.dismiss();
  }

  async function submit(args: Action["args"] | undefined): Promise<void> {
    const form = flow.form!;
    if (form.isChecking) return;
    flow.conflict = undefined;
    if (!args) return showErrors(form);
    form.attempts.push(args);
    const paths = pathsReliedOn(form.draft, form.info);
    if (form.record && form.action.args.if_version === undefined && paths.length) {
      form.isChecking = true;
      redraw();
      const conflict = await findConflict(form.record, paths, args);
      form.isChecking = false;
      if (form !== flow.form) return;
      if (conflict === RECORD_CHANGED) rebase(form);
      flow.conflict = conflict;
      if (conflict) return redraw();
    }
    await run(form.action, args);
  }

  /** The kit can't detect a conflict on a record that has no version, so the card reads the record again. */
  async function findConflict(
    record: Envelope,
    paths: string[],
    args: Action["args"],
  ): Promise<Refusal | undefined> {
    const { source } = now();
    const read = card.reads.of(record, source);
    // A query's own view can't be compared with the record's.
    if (!read || source && card.reads.hasOwnView(source)) return undefined;
    const { result, error } = await readOutcomeOf(card.transport, read);
    // A person who may never read the record can still change it.
    if (error?.code === "FORBIDDEN" && !error.kind) return undefined;
    if (error) return error.code === "NOT_FOUND" ? error : { ...NOT_CHECKED };
    if (!wouldOverwrite(paths, record, result as Envelope, args)) return undefined;
    await store.refresh();
    return RECORD_CHANGED;
  }

  async function run(action: Action, args?: Action["args"]): Promise<void> {
    const { form } = flow;
    if (now().pending) return;
    const result = await store.act(action, args);
    const { error } = now();
    const asked = !form && !store.capabilityOf(action) && inputAskedBy(error);
    if (asked) open(action, asked);
    else if (result) {
      if (form) kept.delete(keyOf(form.action));
      if (form === flow.form) flow.form = undefined;
      const { data, replayed } = resultFields(result);
      const labels = form &&
        stillFilled(form, form.attempts.at(-1) ?? {}, data).map(({ label }) => label).join(", ");
      flow.caveat = replayed ? say("alreadyDone") : labels && say("notCleared", { labels });
      redraw();
    } else if (form && error && form === flow.form) {
      if (placeIssues(form.draft, error)) store.dismiss();
      showErrors(form);
    }
  }

  function showErrors({ draft }: OpenForm): void {
    const first = allParts(draft).find(({ error }) => error);
    if (first) focusSoon(first.id);
    redraw();
  }

  function stepBack(closeForm: () => void): void {
    const { error, pending } = now();
    if (pending) return;
    if (!error || !confirmationOf(error)) closeForm();
    else if (flow.form) focusSoon("form");
    flow.conflict = undefined;
    store.dismiss();
  }

  function rebase(form: OpenForm): void {
    const offer = form.record && offerFor(form.action, now().envelope);
    if (offer) rebaseForm(form, offer, now().envelope as Envelope, say("fieldConflict"));
  }

  store.subscribe(() => {
    const { envelope, error } = now();
    if (subjectOf(envelope) !== subjectOf(before.envelope)) leaveForm();
    if (error && error !== before.error) {
      if (flow.form && error.kind === "stale_version") rebase(flow.form);
      if (confirmationOf(error)) {
        // The focus goes to the question, so that a second Enter can't press the confirm button.
        focusSoon("question");
        flow.isSettling = true;
        clearTimeout(settleTimer);
        settleTimer = setTimeout(() => (flow.isSettling = false, redraw()), SETTLE_MS);
      }
    }
    before = now();
    redraw();
  });

  const flow: Flow = {
    choose,
    run,
    submit,
    leaveForm,
    cancel: () => stepBack(() => flow.form = undefined),
    escape: () =>
      stepBack(() => {
        // If its action is no longer offered, there would be no way to open it again.
        if (!hasTyping() || !flow.form!.record || offerFor(flow.form!.action, now().envelope)) leaveForm();
      }),
    hasUnsaved: () => hasTyping() || kept.size > 0,
  };
  return flow;
}
