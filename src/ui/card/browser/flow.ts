// What happens between pressing an action's button and seeing its result: the form, the confirmation and
// cancelling.
import { isNextPage } from "../../runtime/back-stack.ts";
import { resultFields } from "../../runtime/outcome.ts";
import { RECORD_CHANGED } from "../../runtime/confirmations.ts";
import type { EnvelopeStore } from "../../runtime/state.ts";
import { confirmationOf } from "../../../contract/error.ts";
import type { Action, Envelope } from "../../../contract/wire.ts";
import type { JsonSchema } from "../../../schema/json-schema.ts";
import { type Flow, say } from "./context.ts";
import { focusSoon } from "./focus.ts";
import { allParts, isEdited } from "./draft/draft.ts";
import { inputAskedBy, inputOf } from "./draft/input.ts";
import {
  beginForm,
  type OpenForm,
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

/** Creates the flow for a store. It calls `redraw` after each change to the store or the flow. */
export function createFlow(store: EnvelopeStore, redraw: () => void): Flow {
  const now = store.getSnapshot;
  /** Forms that were left with something typed in them, by their action. */
  const kept = new Map<string, OpenForm>();
  let before = now();
  let settleTimer: ReturnType<typeof setTimeout> | undefined;
  let sent: Action["args"] = {};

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
      beginForm({ action, info, input, record, shared, standsAlone: !record && !ids });
    kept.delete(key);
    focusSoon("form");
    store.dismiss();
  }

  async function submit(args: Action["args"] | undefined): Promise<void> {
    const form = flow.form!;
    flow.conflict = undefined;
    if (!args) return showErrors(form);
    if (form.info?.prefill && form.record && form.action.args.if_version === undefined) {
      await store.refresh();
      if (form !== flow.form) return;
      if (wouldOverwrite(form, args, now().envelope as Envelope)) {
        flow.conflict = RECORD_CHANGED;
        rebase(form);
        return redraw();
      }
    }
    await run(form.action, sent = args);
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
      const labels = form && stillFilled(form, sent, data).map(({ label }) => label).join(", ");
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
