import { issuesOf, type Refusal } from "../../../runtime/outcome.ts";
import { type CapabilityInfo, KIT_ARGUMENTS } from "../../../../contract/kit.ts";
import type { Action } from "../../../../contract/wire.ts";
import type { JsonSchema } from "../../../../schema/json-schema.ts";
import { draftOf, type ObjectDraft } from "./draft.ts";

/** Returns the schema of the fields that the person still has to fill in for an action, if there are any. */
export function inputOf({ args }: Action, info: CapabilityInfo | undefined): JsonSchema | undefined {
  const open = Object.entries(info?.input_schema.properties ?? {}).filter(([name]) =>
    !Object.hasOwn(args, name) && !KIT_ARGUMENTS.includes(name) &&
    !(name === "cursor" && info!.kind === "list")
  );
  const required = info?.input_schema.required?.filter((name) => open.some(([key]) => key === name));
  return open.length ? { properties: Object.fromEntries(open), required } : undefined;
}

/**
 * Builds an input schema from the issues of an INVALID_INPUT refusal, for a card that has received no
 * manifest.
 */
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

/** The draft of a whole form, whose input has at least one field. */
export function formDraftOf(
  input: JsonSchema,
  info: CapabilityInfo | undefined,
  given?: unknown,
): ObjectDraft {
  return draftOf(input, { name: "", path: "", hints: info?.fields, required: true, given }) as ObjectDraft;
}
