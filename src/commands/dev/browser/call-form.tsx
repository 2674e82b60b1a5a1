import { type ComponentChildren, Fragment, h } from "preact";
import { card } from "../../../ui/card/browser/context.ts";
import { ObjectFields } from "../../../ui/card/browser/form/fields.tsx";
import { RACE_SIZE } from "../wire.ts";
import { type Form, noteEdit, scopeOf } from "./arguments.ts";
import { showRaw, submit } from "./commands.ts";
import { state } from "./state.ts";
import { Toggle } from "./toggle.tsx";

/** The arguments of the chosen capability, and the buttons that send them. */
export function CallForm({ form }: { form: Form }): ComponentChildren {
  const { name, description, read_only } = form.info;
  return (
    <section class="panel" aria-label="Arguments" onKeyDown={ignoreHeldEnter}>
      <header>
        <h2>
          <code>{name}</code>
        </h2>
        <Toggle
          label="Enter the arguments as"
          options={["Form", "JSON"]}
          chosen={state.isRaw ? "JSON" : "Form"}
          onChoose={(option) => showRaw(option === "JSON")}
        />
      </header>
      <form noValidate>
        <p class="quiet">{description}</p>
        <div key={`${name} ${state.isRaw}`} class="fields">
          {state.isRaw ? <RawBox /> : <Fields form={form} />}
        </div>
        <p class="fault" role="alert">{state.formError}</p>
        <div class="buttons">
          <button
            type="submit"
            class="solid"
            aria-disabled={state.isSending}
            onClick={(event) => press(event, "form")}
          >
            Call
          </button>
        </div>
      </form>
      {!read_only && (
        <div class="race">
          <div class="buttons">
            <button type="button" aria-disabled={state.isSending} onClick={(event) => press(event, "race")}>
              {`Send ${RACE_SIZE} times`}
            </button>
            <label>
              <input
                type="checkbox"
                checked={state.keyed}
                onChange={({ currentTarget }) => (state.keyed = currentTarget.checked, card.redraw())}
              />
              With one idempotency key
            </label>
          </div>
          <small>
            The calls are real, and all start at once.{form.info.confirms &&
              " They are confirmed for you."}
          </small>
        </div>
      )}
    </section>
  );
}

/** A local call can end between the two clicks of a double click, so the second click is ignored by its count. */
function press(event: MouseEvent, source: "form" | "race"): void {
  event.preventDefault();
  if (event.detail <= 1) submit(source);
}

function ignoreHeldEnter(event: KeyboardEvent): void {
  if (event.repeat && event.key === "Enter" && !(event.target instanceof HTMLTextAreaElement)) {
    event.preventDefault();
  }
}

function Fields({ form }: { form: Form }): ComponentChildren {
  const others = Object.keys(form.others).join(", ");
  const edited = (): void => (noteEdit(form), card.redraw());
  return (
    <>
      {form.draft && <ObjectFields draft={form.draft} scope={{ ...scopeOf(form), edited }} />}
      {others && <small>Also sent, from the JSON: {others}</small>}
    </>
  );
}

function RawBox(): ComponentChildren {
  return (
    <div class="input">
      <textarea
        class="code"
        aria-label="Arguments as JSON"
        rows={8}
        spellcheck={false}
        value={state.json}
        onInput={({ currentTarget }) => (state.json = currentTarget.value, card.redraw())}
      />
    </div>
  );
}
