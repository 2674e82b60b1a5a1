// Decides whether a write can do without a key that its input does not declare.
import { isBlank } from "../base/json.ts";
import { valueAt } from "../base/objects.ts";
import { clip } from "../base/text.ts";
import { type Issue, issueAt } from "./issues.ts";
import { isRequired, type Variant } from "./shape.ts";
import type { Path } from "./walk.ts";

/** Gemini CLI adds the first of these to a model's arguments, and n8n adds the others. */
const ADDED_BY_CLIENTS = ["wait_for_previous", "sessionId", "action", "chatInput", "toolCallId"];

/** Whether a client may have added this key by itself. Clients add keys only at the top of the arguments. */
export function isAddedByClient(key: string, parent: Path): boolean {
  return !parent.length && (key.startsWith("_") || ADDED_BY_CLIENTS.includes(key));
}

/**
 * The issue for an undeclared key whose value may have been meant for a field that its object left out. Without
 * the key the write would do something else: a refund that loses its amount refunds everything.
 */
export function misnamed(
  key: string,
  object: object,
  variants: Variant[],
  parent: Path,
  cause = "unknown field",
): Issue | undefined {
  if (isBlank(valueAt(object, [key])) || isAddedByClient(key, parent)) return undefined;
  const names = new Set(variants.flatMap((variant) => fieldsLeftOut(object, variant)));
  if (!names.size) return undefined;
  const meant = clip([...names].map((name) => JSON.stringify(name)).join(" or "), 400);
  const message = `${cause}, did you mean ${meant}? If not, leave it out`;
  return issueAt([...parent, key], "unknown_field", message);
}

/** A required field counts if it is absent, since some JSON Schemas require a field that has a default. */
function fieldsLeftOut(object: object, variant: Variant): string[] {
  return [...variant.fields ?? []].filter(([name, { notes }]) => {
    const value = valueAt(object, [name]);
    return isRequired(variant, name) && notes.default === undefined ? value === undefined : isBlank(value);
  }).map(([name]) => name);
}
