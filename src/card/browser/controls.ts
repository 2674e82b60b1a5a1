import { humanize } from "../../app/wording.ts";
import { parseJson } from "../../base/json.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { h } from "./dom.ts";

/** One input element, and how to read it. */
export interface Control {
  element: HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;
  /** Undefined while it is blank. */
  read(): unknown;
}

const LONG_TEXT_FIELD = /(^|_)(description|body|comment|message|text|content|notes)$/;
const INPUT_TYPES: Record<string, string> = {
  date: "date",
  "date-time": "datetime-local",
  email: "email",
  uri: "url",
};

/** The control for a value that has no parts of its own to fill in. */
export function controlFor(name: string, schema: JsonSchema, initial: unknown, required: boolean): Control {
  const { type, enum: choices } = schema;
  if (choices) return select(choices, initial, required);
  if (type === "boolean") {
    const element = h("input", { type: "checkbox", checked: initial === true });
    return { element, read: () => element.checked || (initial === undefined ? undefined : false) };
  }
  if (type === "number" || type === "integer") return number(schema, initial);
  return type === "string" ? text(name, schema, initial) : json(schema, initial);
}

/** How a choice is named. */
export function choiceLabel(choice: unknown): string {
  return typeof choice === "string" ? humanize(choice) : String(choice);
}

function select(choices: readonly unknown[], initial: unknown, required: boolean): Control {
  if (required && choices.length === 1) initial = choices[0];
  const element = h(
    "select",
    {},
    h("option", { value: "" }, required ? "Choose…" : "—"),
    choices.map((choice) =>
      h("option", { value: `${choice}` || " ", selected: choice === initial }, choiceLabel(choice))
    ),
  );
  return { element, read: () => choices[element.selectedIndex - 1] };
}

function number(schema: JsonSchema, initial: unknown): Control {
  const whole = schema.type === "integer";
  const { minimum, maximum, exclusiveMinimum: above, exclusiveMaximum: below } = schema as Record<
    string,
    number | undefined
  >;
  const min = minimum ?? (whole && above !== undefined ? Math.floor(above) + 1 : above);
  const max = maximum ?? (whole && below !== undefined ? Math.ceil(below) - 1 : below);
  const element = h("input", {
    type: "number",
    step: whole ? 1 : "any",
    // Steps are counted from the minimum.
    min: whole && min !== undefined ? Math.ceil(min) : min,
    max,
    value: initial as number | undefined ?? undefined,
  });
  return { element, read: () => element.value === "" ? undefined : Number(element.value) };
}

function text(name: string, { format = "", maxLength }: JsonSchema, initial: unknown): Control {
  const type = INPUT_TYPES[format];
  const long = !type && (Number(maxLength) > 200 || LONG_TEXT_FIELD.test(name));
  const element = long ? h("textarea", { rows: 3 }) : h("input", { type: type ?? "text" });
  const start = typeof initial === "string" ? initial : "";
  if (format !== "date-time") {
    element.value = start;
    return { element, read: () => element.value || undefined };
  }
  // The control has no zone: it shows, and is read in, the browser's own.
  const date = new Date(start);
  if (+date) element.value = new Date(+date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
  return {
    element,
    read: () => element.value ? new Date(element.value).toJSON() ?? element.value : undefined,
  };
}

/** For unions and maps, which no one control fits. What is not JSON is sent as text, for the kit to judge. */
function json({ anyOf }: JsonSchema, initial: unknown): Control {
  const simple = anyOf?.every(({ type }) => type !== "object" && type !== "array");
  const element = simple
    ? h("input", { type: "text" })
    : h("textarea", { rows: 3, class: "code", placeholder: "JSON", spellcheck: "false" });
  if (initial !== undefined) element.value = simple ? `${initial}` : JSON.stringify(initial);
  const takesText = simple && anyOf!.some(({ type, enum: choices }) => type === "string" && !choices);
  return {
    element,
    read: () =>
      element.value ? (takesText ? undefined : parseJson(element.value)) ?? element.value : undefined,
  };
}
