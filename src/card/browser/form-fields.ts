import { humanize } from "../../app/wording.ts";
import { fieldsOf, valueAt } from "../../base/objects.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { choiceLabel, controlFor } from "./controls.ts";
import { type Child, h } from "./dom.ts";

/** A part of a form. */
export interface Field {
  element: HTMLElement;
  /** Whether nothing has been entered. */
  isBlank(): boolean;
  /** The value to send. Shows the errors that the browser can find by itself. */
  read(): unknown;
  /** Shows a message at the part that a path leads to. False where there is none. */
  showError(message: string, path?: string[]): boolean;
}

interface FieldOptions {
  name: string;
  label?: string;
  required: boolean;
  initial?: unknown;
}

let lastId = 0;

/** The field for any schema. */
export function fieldFor(declared: JsonSchema, options: FieldOptions): Field {
  const variants = declared.anyOf?.filter(({ type }) => type !== "null");
  const schema = variants?.length === 1 ? { ...variants[0], ...declared } : declared;
  const nullable = !!variants && variants.length < declared.anyOf!.length;
  const inner = {
    ...options,
    label: options.label ?? schema.title ?? humanize(options.name),
    required: options.required && !nullable,
    initial: options.initial ?? schema.default ?? undefined,
  };
  const items: JsonSchema = fieldsOf(schema.items);
  const field = schema.properties
    ? group(schema, inner, objectParts(schema, inner.initial))
    : schema.type === "array"
    ? group(
      schema,
      inner,
      items.enum ? choiceParts(items.enum, inner.initial) : rowParts(items, inner, Number(schema.minItems)),
    )
    : single(schema, inner);
  if (inner.required) return field;
  // A blank list that began with rows was emptied on purpose, and left out it would get its default again.
  const blank = Array.isArray(inner.initial) ? [] : options.required ? null : undefined;
  return { ...field, read: () => field.isBlank() ? blank : field.read() };
}

/** The hint and the place for an error, which are both read out with `target`. */
function annotate(target: HTMLElement, description: string | undefined): [Child, (message: string) => true] {
  const id = `field-${++lastId}`;
  const fault = h("p", { id: `${id}-fault`, class: "fault" });
  target.id = id;
  target.setAttribute("aria-describedby", `${id}-fault${description ? ` ${id}-hint` : ""}`);
  return [[fault, description && h("small", { id: `${id}-hint` }, description)], (message) => {
    fault.textContent = message.replace(/^./, (first) => first.toUpperCase());
    if (target.tagName !== "FIELDSET") target.ariaInvalid = message ? "true" : null;
    return true;
  }];
}

function single(schema: JsonSchema, { name, label, required, initial }: FieldOptions): Field {
  const { element, read } = controlFor(name, schema, initial, required);
  const [notes, showError] = annotate(element, schema.description);
  const isCheckbox = element.type === "checkbox";
  // What a blank control stands for, where the schema takes that.
  const blank = isCheckbox
    ? false
    : schema.type === "string" && !schema.minLength && !schema.format && !schema.enum
    ? ""
    : undefined;
  if (required && blank === undefined) element.ariaRequired = "true";
  element.oninput = () => showError("");
  const caption = h("label", { for: element.id, class: !required && !isCheckbox && "optional" }, label);
  return {
    element: h(
      "div",
      { class: isCheckbox ? "input tick" : "input" },
      isCheckbox ? [element, caption] : [caption, element],
      notes,
    ),
    isBlank: () => read() === undefined && !element.validity.badInput,
    showError,
    read(): unknown {
      const value = read() ?? blank;
      // A browser's idea of an address is narrower than a schema's may be.
      const invalid = !element.validity.valid && !element.validity.typeMismatch;
      showError(invalid ? element.validationMessage : value === undefined ? "This is required." : "");
      return value;
    },
  };
}

/** What is inside a group. */
export interface Parts extends Pick<Field, "isBlank" | "read"> {
  content: Child;
  part?(key: string): Field | undefined;
}

function group({ description }: JsonSchema, { label, required }: FieldOptions, parts: Parts): Field {
  const element = h("fieldset", {}, h("legend", { class: !required && "optional" }, label), parts.content);
  const [notes, showError] = annotate(element, description);
  element.append(h("div", {}, notes));
  return {
    ...parts,
    element,
    showError: (message, [key, ...rest] = []) =>
      parts.part?.(key)?.showError(message, rest) || showError(message),
  };
}

/** A field for each of an object's properties. */
export function objectParts({ properties = {}, required = [] }: JsonSchema, initial?: unknown): Parts {
  const fields = new Map(
    Object.entries(properties).map(([name, schema]) => {
      const given = valueAt(initial, [name]);
      return [name, fieldFor(schema, { name, required: required.includes(name), initial: given })];
    }),
  );
  return {
    content: [...fields.values()].map(({ element }) => element),
    part: (key) => fields.get(key),
    isBlank: () => [...fields.values()].every((field) => field.isBlank()),
    read: () =>
      Object.fromEntries(
        [...fields].map(([name, field]) => [name, field.read()]).filter(([, value]) => value !== undefined),
      ),
  };
}

function choiceParts(choices: readonly unknown[], initial: unknown): Parts {
  const boxes = choices.map((choice) =>
    h("input", { type: "checkbox", checked: [initial].flat().includes(choice) })
  );
  const read = (): unknown[] => choices.filter((_, index) => boxes[index].checked);
  return {
    content: h(
      "div",
      { class: "choices" },
      boxes.map((box, index) => h("label", {}, box, choiceLabel(choices[index]))),
    ),
    isBlank: () => !read().length,
    read,
  };
}

function rowParts(items: JsonSchema, { name, label, required, initial }: FieldOptions, least: number): Parts {
  const rows = new Set<Field>();
  const holder = h("div", { class: "rows" });
  const more = h("button", {
    type: "button",
    class: "link",
    "aria-label": `Add to ${label}`,
    onclick: () => focusIn(add()),
  }, "Add");
  let made = 0;

  function add(value?: unknown): HTMLElement {
    const title = `${items.title ?? label} ${++made}`;
    const field = fieldFor(items, { name, label: title, required: true, initial: value });
    function onclick(): void {
      rows.delete(field);
      row.remove();
      more.focus();
    }
    const row = h(
      "div",
      {},
      field.element,
      h("button", { type: "button", class: "link", "aria-label": `Remove ${title}`, onclick }, "Remove"),
    );
    rows.add(field);
    return holder.appendChild(row);
  }
  if (Array.isArray(initial)) initial.forEach((value) => add(value));
  else if (required && least) add();

  return {
    content: [holder, more],
    part: (index) => [...rows][Number(index)],
    isBlank: () => !rows.size,
    read: () => [...rows].map((row) => row.read()),
  };
}

/** Puts the keyboard in an element's first control. */
export function focusIn(element: Element | null | undefined): void {
  element?.querySelector<HTMLElement>("input, select, textarea, button")?.focus();
}
