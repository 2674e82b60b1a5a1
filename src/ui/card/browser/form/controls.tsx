import { type ComponentChildren, h, type TargetedEvent } from "preact";
import { hasCapitals, humanize } from "../../../runtime/wording.ts";
import type { Locale } from "../locale/locale.ts";
import type { SingleDraft } from "../draft/draft.ts";
import { choicesOf, controlOf, type Scope } from "../draft/single.ts";
import { timeFormatOf } from "../draft/time-format.ts";

/** What every control is given. */
export interface ControlProps {
  draft: SingleDraft;
  scope: Scope;
  text: string;
  enter(text: string, isIncomplete?: boolean): void;
  /** What ties the control to its label, hint and error. */
  attributes: { id: string };
}

type TextElement = HTMLInputElement | HTMLTextAreaElement;

const LONG_TEXT_FIELD = /(^|_)(description|body|comment|message|text|content|notes)$/;
const LATEST = { date: "9999-12-31", "datetime-local": "9999-12-31T23:59", time: undefined };
// The `email` and `url` types would change what was typed, such as a domain with an accent.
const KEYBOARDS: Record<string, "email" | "url"> = { email: "email", uri: "url" };

/** How a choice is named. */
export function choiceLabel(choice: unknown, { say }: Locale): string {
  if (typeof choice === "boolean") return say(choice ? "yes" : "no");
  return typeof choice === "string" && !hasCapitals(choice) ? humanize(choice) || "—" : String(choice);
}

/** The label of a menu's empty option. */
export function blankLabel(
  { required, nullable }: Pick<SingleDraft, "required" | "nullable">,
  scope: Scope,
): string {
  if (required && !nullable) return scope.locale.say("choose");
  return scope.isFilter ? scope.locale.say("any") : "—";
}

/** A checkbox. */
export function Checkbox({ text, enter, attributes }: ControlProps): ComponentChildren {
  return (
    <input
      type="checkbox"
      checked={text === "true"}
      onChange={(event) => enter(`${event.currentTarget.checked}`)}
      {...attributes}
    />
  );
}

/** A menu of fixed choices. */
export function Choice({ draft, scope, text, enter, attributes }: ControlProps): ComponentChildren {
  const { schema, required, nullable, initial } = draft;
  // A record may hold a value that can no longer be chosen.
  const choices = [...new Set([...choicesOf(schema)!, ...initial == null ? [] : [initial]])];
  const hasBlank = nullable || schema.default === undefined && !(required && choices.length === 1);
  const texts = [...hasBlank ? [""] : [], ...choices.map((choice) => JSON.stringify(choice))];
  return (
    <select onChange={(event) => enter(texts[event.currentTarget.selectedIndex])} {...attributes}>
      {hasBlank && <option value="" selected={!text}>{blankLabel(draft, scope)}</option>}
      {choices.map((choice) => (
        <option value={`${choice}` || " "} selected={JSON.stringify(choice) === text}>
          {choiceLabel(choice, scope.locale)}
        </option>
      ))}
    </select>
  );
}

/** A box for text, a number or a date. A box of one line grows when several lines are pasted into it. */
export function TextBox({ draft, scope, text, enter, attributes }: ControlProps): ComponentChildren {
  const { name, path, schema: { format = "", maxLength, type, minimum, exclusiveMinimum } } = draft;
  const control = controlOf(draft, scope);
  const isProse = control === "text" && !format && !scope.isFilter;
  draft.isLong ||= control === "json" || isProse &&
      (/[\r\n]/.test(text) || scope.hints?.[path]?.as === "text" || Number(maxLength) > 200 ||
        LONG_TEXT_FIELD.test(name));

  function keepLines(event: TargetedEvent<HTMLInputElement>, inserted: string | null | undefined): void {
    // A spreadsheet's cell is copied with a line end after it.
    if (!isProse || !inserted || !/[\r\n]/.test(inserted.trimEnd())) return;
    event.preventDefault();
    const { selectionStart, selectionEnd } = event.currentTarget;
    const before = text.slice(0, selectionStart!) + inserted.replace(/\r\n?/g, "\n");
    enter(before + text.slice(selectionEnd!));
    const box = document.getElementById(draft.id) as TextElement;
    box.focus();
    box.setSelectionRange(before.length, before.length);
  }

  const report = ({ currentTarget: box }: TargetedEvent<TextElement>): void =>
    enter(box.value, box.validity.badInput);
  if (draft.isLong) {
    const code = control === "json" && { class: "code", placeholder: "JSON", spellcheck: false };
    return <textarea rows={3} dir="auto" value={text} onInput={report} {...code} {...attributes} />;
  }
  if (format === "date" || control === "time") {
    const type = format === "date"
      ? "date"
      : timeFormatOf(draft.schema)!.kind === "clock"
      ? "time"
      : "datetime-local";
    // A partly typed date fires no input event.
    const check = (event: TargetedEvent<TextElement>): void => {
      if (event.currentTarget.validity.badInput !== !!draft.isIncomplete) report(event);
    };

    return (
      <input
        type={type}
        max={LATEST[type]}
        value={text}
        onInput={report}
        onKeyUp={check}
        {...attributes}
      />
    );
  }
  // A phone's keypad for numbers has no minus sign.
  const isPositive = Number(minimum ?? exclusiveMinimum) >= 0;
  const keypad = control === "number" && type === "integer" ? "numeric" : "decimal";
  return (
    <input
      type="text"
      dir={isProse ? "auto" : undefined}
      inputMode={isPositive ? keypad : KEYBOARDS[format]}
      value={text}
      onInput={report}
      onPaste={(event) => keepLines(event, event.clipboardData?.getData("text"))}
      onBeforeInput={(event) => keepLines(event, event.data)}
      {...attributes}
    />
  );
}
