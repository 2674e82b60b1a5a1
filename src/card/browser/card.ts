import { isNextPage } from "../../app/history.ts";
import { type Refusal, resultFields } from "../../app/outcome.ts";
import type { EnvelopeStore, Transport } from "../../app/state.ts";
import { humanize } from "../../app/wording.ts";
import { confirmationOf } from "../../core/contract/error.ts";
import type { Action, CallResult } from "../../core/contract/wire.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { actionBar, confirmation, keyOf, offersOf } from "./actions.ts";
import { attachments } from "./attachments.ts";
import { disableButtons, h, slot } from "./dom.ts";
import { keepingFocus } from "./focus.ts";
import { createForm, type Form, inputAskedBy, inputOf } from "./form.ts";
import { type Heading, heading, headingOf } from "./heading.ts";
import { listBody, placeholder } from "./list.ts";
import { notice } from "./notice.ts";
import { entitlementNote, recordBody } from "./record.ts";
import { outputSchemaOf, type RenderContext, viewOf } from "./schemas.ts";

/** Draws a store in `root`, now and after each change. Returns a function that starts an action. */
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
  const [head, body, alert, foot, liveRegion] = parts.map(slot);
  root.append(...parts);
  let form: Form | undefined;
  // A form whose action the shown result does not offer takes the whole card.
  let formFillsCard = false;
  // The refusal that the form's fields already show in full.
  let errorInForm: Refusal | undefined;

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
    formFillsCard = !current(action);
    form = createForm(action, input, (values) => run(current(action) ?? action, values), cancel);
    draw();
  }

  async function run(action: Action, input?: Action["args"]): Promise<void> {
    if (await store.act(action, input)) form = undefined;
    const { error } = getSnapshot();
    const asked = !form && !capabilityOf(action) && inputAskedBy(error);
    if (asked) openForm(action, asked);
    else if (error && form?.showError(error)) errorInForm = error;
    draw();
  }

  /** Steps back from a question to its form, or from a form to the actions. */
  function cancel(): void {
    const { error, pending } = getSnapshot();
    if (pending) return;
    if (!error || !confirmationOf(error)) form = undefined;
    dismiss();
  }

  function contextFor(result: CallResult | undefined, source?: Action): RenderContext {
    const { host } = getSnapshot();
    return {
      ...viewOf(result && outputSchemaOf(result.resource, source && capabilityOf(source), list(), host)),
      host,
      openLink,
    };
  }

  function draw(): void {
    const { envelope, source, previous, error, status, host } = getSnapshot();
    const { above, below } = offersOf(getSnapshot());
    const known = list();
    const context = contextFor(envelope, source);
    const confirmAction = error && confirmationOf(error);
    if (form && !formFillsCard && !current(form.action)) form = undefined;
    const shown = form && formFillsCard ? undefined : envelope;
    const { data, items, refused, entitlement, attachments: files } = resultFields(shown);
    const header: Heading | undefined = shown
      ? {
        ...headingOf(shown, known, context),
        back: previous && headingOf(previous, known, contextFor(previous)).title,
      }
      : form && { title: form.action.title };
    const headerActions = shown && !confirmAction ? above : [];
    const idle = !header && !error && status;
    const errorToShow = !confirmAction && error !== errorInForm && !(form && status === "acting") && error;
    const announcement = [header?.title, header?.state].filter(Boolean).join(": ");

    keepingFocus(root, () => {
      head(
        [JSON.stringify([header, headerActions])],
        () =>
          header
            ? heading(header, store.back, actionBar(headerActions, choose))
            : h("h1", { class: "unseen", tabindex: -1 }, "Result"),
      );
      body(
        [
          JSON.stringify([data, items, refused, entitlement, host.locale, host.timeZone]),
          files,
          context.schema,
          idle,
        ],
        () =>
          shown
            ? [
              refused?.map(({ id, error }) =>
                h(
                  "div",
                  { class: "refused" },
                  notice(error, known, context, `${humanize(shown.resource)} ${id}`),
                )
              ),
              "items" in shown ? listBody(shown, context, store.open) : recordBody(shown, context),
              files && attachments(files, store.download),
              entitlementNote(entitlement, context),
            ]
            : idle && (idle === "empty" ? placeholder("No result yet") : h("div", { class: "skeleton" })),
      );
      alert([errorToShow], () => errorToShow && notice(errorToShow, known, context));
      foot(
        [confirmAction ?? form ?? JSON.stringify(below)],
        () =>
          confirmAction
            ? confirmation(error.message, confirmAction, () => run(confirmAction), cancel)
            : form
            ? [!formFillsCard && h("h2", {}, form.action.title), form.element]
            : actionBar(below, choose),
      );
      liveRegion([announcement], () => announcement);
      root.className = form && formFillsCard ? "alone" : "";
      disableButtons(status === "acting");
    });
  }

  root.onkeydown = ({ key }) => void (key === "Escape" && cancel());
  store.subscribe(draw);
  draw();
  return choose;
}
