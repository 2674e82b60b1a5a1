import type { CopiedSchema } from "./schema-copy.ts";
import { issuesIn } from "./validator.ts";

/** With fewer digits, two writes could get the same key, and the API would skip the second. */
const MIN_LENGTH = 16;

/** An `effectKey` in the first form that fits the API's schema for it. One key always gives the same result. */
export function idempotencyKeyFor(effectKey: string, schema: CopiedSchema | undefined): string {
  if (!schema) return effectKey;
  // APIs often accept only version 4, so the digits of the version and the variant are set.
  const uuid = effectKey.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
  const shortened = Array.from(
    { length: effectKey.length - MIN_LENGTH },
    (_, at) => effectKey.slice(0, -at - 1),
  );
  return [effectKey, uuid, uuid.toUpperCase(), ...shortened].find((key) => !issuesIn(key, schema).length) ??
    effectKey;
}
