import { type ComponentChildren, Fragment, h } from "preact";
import { isNextPage } from "../../runtime/back-stack.ts";
import { confirmationOf } from "../../../contract/error.ts";
import { MAX_BULK } from "../../../contract/kit.ts";
import type { Action } from "../../../contract/wire.ts";
import { ActionButton, ActionButtons, CancelButton } from "./buttons.tsx";
import { card, say } from "./context.ts";
import { Form } from "./form/form.tsx";
import { keyOf, type Offers } from "./offers.ts";
import { selectedIds } from "./selection.ts";

/** What the person can do now: confirm an action, fill in a form, or choose an action. */
export function Footer({ offers }: { offers: Offers }): ComponentChildren {
  const { state: { envelope, error }, flow: { form, run, isSettling } } = card;
  const asked = error && confirmationOf(error);
  if (asked) {
    return (
      <footer key="question" class="pinned">
        <div id="question" class="question" role="alertdialog" aria-labelledby="question-text" tabIndex={-1}>
          <p id="question-text">{error.message}</p>
          <div class="buttons">
            {/* A bulk question counts only the records that allow the action, so its button gives no count. */}
            <ActionButton
              action={asked}
              label={asked.title}
              onPress={() => run(asked)}
              isFinal
              isSettling={isSettling}
            />
            <CancelButton action={asked} />
          </div>
        </div>
      </footer>
    );
  }
  if (form) {
    return (
      <footer key={keyOf(form.action)} class={form.standsAlone ? "alone" : undefined}>
        <Form form={form} />
      </footer>
    );
  }

  const selected = offers.bulks.length ? selectedIds() : [];
  const worded = (action: Action): Action =>
    isNextPage(envelope, action) ? { ...action, title: say("nextPage") } : action;
  // A bulk action is never styled as primary, because the main button of a list is its create.
  const forSelected = ({ intent, ...bulk }: Action): Action => ({
    ...bulk,
    ...intent === "destructive" && { intent },
    args: { ...bulk.args, ids: selected },
  });
  const isTooMany = selected.length > MAX_BULK;
  if (!offers.buttons.length && !selected.length) return null;
  return (
    <footer key="actions" class={selected.length > 0 ? "pinned" : undefined}>
      <div class="buttons">
        {selected.length > 0 && (
          <>
            <p>
              {isTooMany
                ? say("tooManySelected", { max: MAX_BULK })
                : say("selectedCount", { count: selected.length })}
            </p>
            <ActionButtons actions={offers.bulks.map(forSelected)} disabled={isTooMany} />
          </>
        )}
        <ActionButtons actions={offers.buttons.map(worded)} />
      </div>
    </footer>
  );
}
