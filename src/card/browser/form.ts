import { issuesOf, type Refusal } from "../../app/outcome.ts";
import { type CapabilityInfo, KIT_ARGUMENTS } from "../../core/contract/kit.ts";
import type { Action } from "../../core/contract/wire.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { actionButton, cancelButton } from "./actions.ts";
import { h } from "./dom.ts";
import { focusIn, objectParts } from "./form-fields.ts";

/** The form of one action. It stays in the page until it is closed, so what was typed is never lost. */
export interface Form {
  action: Action;
  element: HTMLElement;
  /** Shows a refusal's issues at their fields. Returns true if every issue has a field. */
  showError(error: Refusal): boolean;
}

/** What a person has left to fill in for an action, if anything. */
export function inputOf({ args }: Action, info: CapabilityInfo | undefined): JsonSchema | undefined {
  const open = Object.entries(info?.input_schema.properties ?? {}).filter(([name]) =>
    !Object.hasOwn(args, name) && !KIT_ARGUMENTS.includes(name) &&
    !(name === "cursor" && info!.kind === "list")
  );
  const required = info?.input_schema.required?.filter((name) => open.some(([key]) => key === name));
  return open.length ? { properties: Object.fromEntries(open), required } : undefined;
}

/** The input that a refusal asks for, where no schema came: the kit's issues say what each field takes. */
export function inputAskedBy(error: Refusal | undefined): JsonSchema | undefined {
  const properties: Record<string, JsonSchema> = {};
  for (const { path, code, expected = {} } of issuesOf(error)) {
    if (code !== "required" || !/^\w+$/.test(path) || KIT_ARGUMENTS.includes(path)) continue;
    // An issue does not say what a list's items are, so the whole list is entered as JSON.
    properties[path] = expected.type === "array" ? {} : expected;
  }
  const required = Object.keys(properties);
  return required.length ? { properties, required } : undefined;
}

/** A form for an action's input. */
export function createForm(
  action: Action,
  schema: JsonSchema,
  submit: (input: Action["args"]) => void,
  cancel: () => void,
): Form {
  const parts = objectParts(schema);
  const errorElements = (): Element[] => [...element.querySelectorAll(".fault:not(:empty)")];
  function focusFirstError(): boolean {
    const [first] = errorElements();
    focusIn(first?.closest(".input, fieldset"));
    return !!first;
  }
  function send(): void {
    for (const fault of errorElements()) fault.textContent = "";
    for (const control of element.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
    const input = parts.read() as Action["args"];
    if (!focusFirstError()) submit(input);
  }

  // A sandbox fires no submit event. Enter in a field still clicks the submit button, so the click sends the form.
  const element = h(
    "form",
    { novalidate: true, "aria-label": action.title },
    parts.content,
    h(
      "div",
      { class: "buttons" },
      actionButton(action, send, true, { type: "submit" }),
      cancelButton(action, cancel),
    ),
  );
  return {
    action,
    element,
    showError(error): boolean {
      const placed = issuesOf(error).map(({ path, message }) => {
        const [key, ...rest] = path.split(".");
        return parts.part!(key)?.showError(message, rest);
      });
      return focusFirstError() && placed.every(Boolean);
    },
  };
}
