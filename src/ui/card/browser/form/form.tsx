import { type ComponentChildren, h } from "preact";
import { ActionButton, CancelButton } from "../buttons.tsx";
import { card, say } from "../context.ts";
import { offerFor } from "../offers.ts";
import { ObjectFields } from "./fields.tsx";
import type { OpenForm } from "../draft/open-form.ts";
import { readForm, type ReadScope } from "../draft/read.ts";

/** What was typed during a save would be lost when the form closes. */
function refuseWhileSaving(event: Event): void {
  if (card.state.pending || card.flow.form?.isChecking) event.preventDefault();
}

/** An action's form. */
export function Form({ form }: { form: OpenForm }): ComponentChildren {
  const { action, info, draft, record, shared, standsAlone } = form;
  const scope: ReadScope = {
    locale: card,
    hints: info?.fields,
    holders: [record?.data ?? shared],
    guardsNull: !!info && info.kind !== "create" && !info.read_only,
  };

  const isEdit = info?.prefill && !info.to && !info.removes;
  const send = (): void => void card.flow.submit(readForm(draft, scope));

  // A sandbox fires no submit event. Enter in a field still clicks the submit button, so the click sends the form.
  return (
    <form id="form" noValidate aria-label={action.title} onBeforeInput={refuseWhileSaving}>
      {!standsAlone && <h2>{action.title}</h2>}
      {record && !offerFor(action, card.state.envelope) && <p class="fault">{say("noLongerAvailable")}</p>}
      <ObjectFields draft={draft} scope={{ ...scope, edited: card.redraw }} />
      <div class="buttons">
        <ActionButton
          action={action}
          label={isEdit ? say("save") : undefined}
          onPress={send}
          isFinal
          type="submit"
        />
        <CancelButton action={action} />
      </div>
    </form>
  );
}
