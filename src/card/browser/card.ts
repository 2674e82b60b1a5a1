import type { Refusal } from "../../app/outcome.ts";
import type { EnvelopeStore, Transport } from "../../app/state.ts";
import { isNextPage } from "../../app/trail.ts";
import { confirmationOf } from "../../core/contract/error.ts";
import type { Action, CallResult } from "../../core/contract/wire.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { actionBar, confirmation, keyOf, offersOf } from "./actions.ts";
import { attachments } from "./attachments.ts";
import { h, rest, slot } from "./dom.ts";
import { keepingFocus } from "./focus.ts";
import { createForm, type Form, inputAskedBy, inputOf } from "./form.ts";
import { type Heading, heading, headingOf } from "./heading.ts";
import { listBody, placeholder } from "./list.ts";
import { notice } from "./notice.ts";
import { entitlementNote, recordBody } from "./record.ts";
import { type Look, outputSchemaOf, viewOf } from "./schemas.ts";

/** Draws a store in `root`, now and after each change. Returns the way to begin an action from outside. */
export function mountCard(
  root: HTMLElement,
  store: EnvelopeStore,
  { list }: Transport,
): (action: Action) => void {
  const { getSnapshot, capabilityOf, dismiss, openLink } = store;
  const parts = [
    h("header"),
    h("div"),
    h("div", { role: "alert" }),
    h("footer"),
    h("p", { role: "status", class: "unseen" }),
  ];
  const [head, body, alert, foot, spoken] = parts.map(slot);
  root.append(...parts);
  let form: Form | undefined;
  // A form that is no part of what is on show takes the whole card.
  let alone = false;
  // The refusal that the form's fields have already told in full.
  let told: Refusal | undefined;

  /** An action as it is offered now, with the record's latest version. */
  const current = (action: Action): Action | undefined =>
    offersOf(getSnapshot()).below.find((offer) => keyOf(offer) === keyOf(action));

  function choose(action: Action): void {
    const info = capabilityOf(action);
    const input = inputOf(action, info);
    const reads = action.intent === "poll" || info?.kind === "list";
    form = undefined;
    if (!input || isNextPage(getSnapshot().envelope, action) || reads && !input.required?.length) run(action);
    else openForm(action, input);
  }

  function openForm(action: Action, input: JsonSchema): void {
    dismiss();
    alone = !current(action);
    form = createForm(action, input, (values) => run(current(action) ?? action, values), cancel);
    draw();
  }

  async function run(action: Action, input?: Action["args"]): Promise<void> {
    if (await store.act(action, input)) form = undefined;
    const { error } = getSnapshot();
    const asked = !form && !capabilityOf(action) && inputAskedBy(error);
    if (asked) openForm(action, asked);
    else if (error && form?.complain(error)) told = error;
    draw();
  }

  /** Steps back from a question to its form, or from a form to the actions. */
  function cancel(): void {
    const { error, pending } = getSnapshot();
    if (pending) return;
    if (!error || !confirmationOf(error)) form = undefined;
    dismiss();
  }

  function lookOf(result: CallResult | undefined): Look {
    const { host } = getSnapshot();
    return { ...viewOf(result && outputSchemaOf(result.resource, list(), host)), host, openLink };
  }

  function draw(): void {
    const { envelope, previous, error, status, host } = getSnapshot();
    const { above, below } = offersOf(getSnapshot());
    const known = list();
    const look = lookOf(envelope);
    const repeat = error && confirmationOf(error);
    if (form && !alone && !current(form.action)) form = undefined;
    const shown = form && alone ? undefined : envelope;
    const { data, items, entitlement, attachments: files } = Object(shown);
    const words: Heading | undefined = shown
      ? {
        ...headingOf(shown, known, look),
        back: previous && headingOf(previous, known, lookOf(previous)).title,
      }
      : form && { title: form.action.title };
    const tools = shown && !repeat ? above : [];
    const idle = !words && !error && status;
    const said = !repeat && error !== told && !(form && status === "acting") && error;
    const news = [words?.title, words?.state].filter(Boolean).join(": ");

    keepingFocus(root, () => {
      head(
        [JSON.stringify([words, tools])],
        () =>
          words
            ? heading(words, store.back, actionBar(tools, choose))
            : h("h1", { class: "unseen", tabindex: -1 }, "Result"),
      );
      body(
        [JSON.stringify([data, items, entitlement, host.locale, host.timeZone]), files, look.schema, idle],
        () =>
          shown
            ? [
              "items" in shown ? listBody(shown, look, store.open) : recordBody(shown, look),
              files && attachments(files, store.download),
              entitlementNote(entitlement, look),
            ]
            : idle && (idle === "empty" ? placeholder("No result yet") : h("div", { class: "skeleton" })),
      );
      alert([said], () => said && notice(said, known, look));
      foot(
        [repeat ?? form ?? JSON.stringify(below)],
        () =>
          repeat
            ? confirmation(error.message, repeat, () => run(repeat), cancel)
            : form
            ? [!alone && h("h2", {}, form.action.title), form.element]
            : actionBar(below, choose),
      );
      spoken([news], () => news);
      root.className = form && alone ? "alone" : "";
      rest(status === "acting");
    });
  }

  root.onkeydown = ({ key }) => void (key === "Escape" && cancel());
  store.subscribe(draw);
  draw();
  return choose;
}
