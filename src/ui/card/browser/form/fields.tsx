import { type ComponentChildren, Fragment, h } from "preact";
import { humanize } from "../../../runtime/wording.ts";
import { fieldsOf } from "../../../../base/objects.ts";
import { focusSoon } from "../focus.ts";
import { blankLabel, Checkbox, Choice, choiceLabel, TextBox } from "./controls.tsx";
import {
  addRow,
  type ChoicesDraft,
  clearObject,
  type Draft,
  type FileDraft,
  type ListDraft,
  type ObjectDraft,
  type SingleDraft,
  type UnionDraft,
} from "../draft/draft.ts";
import { FilePicker } from "./file-field.tsx";
import { Picker } from "./picker.tsx";
import { blankValueOf, hasContent } from "../draft/read.ts";
import { wordsOf } from "../draft/quantity.ts";
import {
  awaitsCurrency,
  controlOf,
  followCurrency,
  initialTextOf,
  moneyIn,
  type Scope,
  scopeInside,
} from "../draft/single.ts";
import { timeFormatOf } from "../draft/time-format.ts";

/** A scope, with a callback that tells the form of an edit. */
export interface EditScope extends Scope {
  edited(draft: Draft): void;
}

interface Props<Kind = Draft> {
  draft: Kind;
  scope: EditScope;
}

const CONTROLS = { tick: Checkbox, choice: Choice, reference: Picker };

function edit<Kind extends Draft>({ draft, scope }: Props<Kind>, change: Partial<Kind> = {}): void {
  Object.assign(draft, { touched: true, leftEmpty: false, error: undefined }, change);
  scope.edited(draft);
}

/** The fields of an object, except for `without`, which is shown elsewhere. */
export function ObjectFields(
  { draft, scope, without }: Props<ObjectDraft> & { without?: Draft },
): ComponentChildren {
  const inside = { ...scope, ...scopeInside(draft, scope) };
  return draft.fields.map((field) =>
    field !== without && <Field key={field.name} draft={field} scope={inside} />
  );
}

function Field({ draft, scope }: Props): ComponentChildren {
  if (draft.kind === "single") return <Single draft={draft} scope={scope} />;
  if (draft.kind === "file") return <FileField draft={draft} scope={scope} />;
  return (
    <fieldset id={draft.id} aria-describedby={describedBy(draft)}>
      <legend data-optional={optionalMark({ draft, scope })}>{draft.label}</legend>
      {draft.kind === "object" && <Group draft={draft} scope={scope} />}
      {draft.kind === "list" && <Rows draft={draft} scope={scope} />}
      {draft.kind === "choices" && <Choices draft={draft} scope={scope} />}
      {draft.kind === "union" && <Variants draft={draft} scope={scope} />}
      <Notes draft={draft} scope={scope} />
    </fieldset>
  );
}

function Single(props: Props<SingleDraft>): ComponentChildren {
  const { draft, scope } = props;
  const { id, label, required, nullable, error } = draft;
  const control = controlOf(draft, scope);
  const Control = CONTROLS[control as keyof typeof CONTROLS] ?? TextBox;
  const warning = control === "money" && followCurrency(draft, scope)
    ? scope.locale.say("currencyChanged")
    : undefined;
  const attributes = {
    id,
    "aria-describedby": describedBy(draft),
    "aria-invalid": !!error,
    "aria-required": required && !nullable && blankValueOf(draft, scope) === undefined,
  };
  const caption = (
    <label
      for={id}
      data-optional={control === "tick" ? undefined : optionalMark(props)}
      data-unit={moneyIn(draft, scope)?.currency}
    >
      {label}
    </label>
  );
  return (
    <div class={`input ${control}`}>
      {control !== "tick" && caption}
      <Control
        draft={draft}
        scope={scope}
        text={draft.text ?? initialTextOf(draft, scope)}
        enter={(text, isIncomplete) => edit(props, { text, isIncomplete, currency: undefined })}
        attributes={attributes}
      />
      {control === "tick" && caption}
      <Notes {...props} warning={warning} hints={hintsOf(draft, scope)} />
    </div>
  );
}

function FileField(props: Props<FileDraft>): ComponentChildren {
  const { id, label, required, nullable, error } = props.draft;
  const attributes = {
    id,
    "aria-describedby": describedBy(props.draft),
    "aria-invalid": !!error,
    required: required && !nullable,
  };
  return (
    <div class="input">
      <label for={id} data-optional={optionalMark(props)}>{label}</label>
      <FilePicker {...props} edit={(change) => edit(props, change)} attributes={attributes} />
      <Notes {...props} />
    </div>
  );
}

/** What a person needs to know of a control's unit, or of the words that it accepts. */
function hintsOf(draft: SingleDraft, scope: Scope): string[] {
  const [{ say, timeZone }, control] = [scope.locale, controlOf(draft, scope)];
  const words = control === "money" || control === "number" ? wordsOf(draft.schema).join(", ") : "";
  return [
    isInstant(draft) && say("timeZone", { zone: timeZone }),
    moneyIn(draft, scope)?.isSmallestUnit && !awaitsCurrency(draft, scope) && say("smallestUnit"),
    words && say("numberOrWord", { words }),
  ].flatMap((hint) => hint || []);
}

function isInstant({ schema }: Draft): boolean {
  return timeFormatOf(schema)?.kind === "instant";
}

function optionalMark({ draft: { required, nullable }, scope }: Props): string | undefined {
  return (!required || nullable) && !scope.isFilter ? scope.locale.say("optional") : undefined;
}

function describedBy({ id }: Draft): string {
  return `${id}-fault ${id}-hint`;
}

/** A part's error and hint, which are both read out with it. */
function Notes(
  { draft, scope, warning, hints = [] }: Props & { warning?: string; hints?: string[] },
): ComponentChildren {
  const [{ id, error, schema, path }, { say }] = [draft, scope.locale];
  // A description tells a model that an amount is in cents or a time is in UTC. That would mislead the
  // person, whose control uses other units.
  const isForModel = scope.isFilter || scope.hints?.[path]?.minor || isInstant(draft);
  function leaveEmpty(): void {
    edit({ draft, scope }, { leftEmpty: true });
    focusSoon(id);
  }
  return (
    <>
      <p id={`${id}-fault`} class="fault">{[error, warning].filter(Boolean).join(" ") || undefined}</p>
      {error === say("fillOrLeaveEmpty") && (
        <button type="button" class="link" onClick={leaveEmpty}>{say("leaveEmpty")}</button>
      )}
      <small id={`${id}-hint`}>
        {[!isForModel && schema.description, ...hints].filter(Boolean).join(" · ") || undefined}
      </small>
    </>
  );
}

function Group(props: Props<ObjectDraft>): ComponentChildren {
  const { draft, scope } = props;
  const { say } = scope.locale;
  function clear(): void {
    clearObject(draft);
    edit(props);
    focusSoon(draft.id);
  }
  return (
    <>
      <ObjectFields {...props} />
      {(!draft.required || draft.nullable) && hasContent(draft, scope) && (
        <button
          type="button"
          class="link"
          aria-label={say("clearGroup", { label: draft.label })}
          onClick={clear}
        >
          {say("clear")}
        </button>
      )}
    </>
  );
}

function Rows(props: Props<ListDraft>): ComponentChildren {
  const { draft, scope } = props;
  const [{ say }, addId] = [scope.locale, `${draft.id}-add`];
  function add(): void {
    focusSoon(addRow(draft).id);
    edit(props);
  }
  function remove(row: Draft): void {
    focusSoon(addId);
    edit(props, { rows: draft.rows.filter((one) => one !== row) });
  }
  return (
    <>
      {draft.rows.map((row) => (
        <div key={row.id} class="row-of-list">
          <Field draft={row} scope={scope} />
          <button
            type="button"
            class="link"
            aria-label={say("removeRow", { label: row.label })}
            onClick={() => remove(row)}
          >
            {say("remove")}
          </button>
        </div>
      ))}
      <button
        id={addId}
        type="button"
        class="link"
        aria-label={say("addRow", { label: draft.label })}
        onClick={add}
      >
        {say("add")}
      </button>
    </>
  );
}

function Choices(props: Props<ChoicesDraft>): ComponentChildren {
  const { draft: { schema, chosen, initial }, scope } = props;
  // A record may hold a value that can no longer be chosen, and the person must be able to untick it.
  const choices = [...new Set([fieldsOf(schema.items).enum, initial ?? []].flat())];
  const toggle = (choice: unknown): void =>
    edit(props, {
      chosen: chosen.includes(choice) ? chosen.filter((one) => one !== choice) : [...chosen, choice],
    });
  return (
    <div class="choices">
      {choices.map((choice) => (
        <label key={choice}>
          <input type="checkbox" checked={chosen.includes(choice)} onChange={() => toggle(choice)} />
          {choiceLabel(choice, scope.locale)}
        </label>
      ))}
    </div>
  );
}

/** A choice of variant, and then that variant's fields. */
function Variants(props: Props<UnionDraft>): ComponentChildren {
  const { draft, scope } = props;
  const { id, variants, chosen, discriminator } = draft;
  const tagOf = (variant: Draft): Draft | undefined =>
    variant.kind === "object" ? variant.fields.find(({ name }) => name === discriminator) : undefined;
  const tagValuesOf = (variant: Draft): readonly unknown[] => tagOf(variant)?.schema.enum ?? [];
  function labelOf(variant: Draft): string {
    const values = tagValuesOf(variant).map((value) => choiceLabel(value, scope.locale));
    const fields = variant.kind === "object" ? variant.fields.map(({ label }) => label) : [];
    if (variant.kind === "file") return variant.schema.title ?? scope.locale.say("file");
    return variant.schema.title ??
      (values.join(" / ") || fields.slice(0, 3).join(", ") || humanize(`${variant.schema.type}`));
  }
  function choose(index: number): void {
    const tag = index >= 0 && tagOf(variants[index]);
    // A tag that has a default is optional, and is still what tells the kit which variant this is.
    if (tag) tag.required = true;
    edit(props, { chosen: index });
  }

  const variant = variants[chosen] as Draft | undefined;
  return (
    <>
      <div class="input">
        <label for={`${id}-kind`}>{tagOf(variants[0])?.label ?? scope.locale.say("kind")}</label>
        <select id={`${id}-kind`} onChange={(event) => choose(event.currentTarget.selectedIndex - 1)}>
          <option value="" selected={!variant}>{blankLabel(draft, scope)}</option>
          {variants.map((one, index) => (
            <option key={one.id} value={`${tagValuesOf(one)[0] ?? index}`} selected={one === variant}>
              {labelOf(one)}
            </option>
          ))}
        </select>
      </div>
      {variant?.kind === "object"
        ? (
          <ObjectFields
            draft={variant}
            scope={scope}
            without={tagValuesOf(variant).length === 1 ? tagOf(variant) : undefined}
          />
        )
        : variant && <Field key={variant.id} draft={variant} scope={scope} />}
    </>
  );
}
