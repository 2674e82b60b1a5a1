// Chooses the constraints that an input advertises. Each must compile in a client's validator, and must not
// refuse a value that the author's schema accepts. The server still enforces the constraints that are left out.
import { pick } from "../base/objects.ts";
import { asSentence } from "../base/text.ts";
import { type FileRules, sizeInWords } from "./file-form.ts";
import type { JsonSchema } from "./json-schema.ts";
import type { Variant } from "./shape.ts";

const FOR_NUMBERS = ["format", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];

/** The constraints of each type. A strict validator throws on a constraint whose `type` is different or missing. */
const KEYWORDS: Record<string, string[] | undefined> = {
  string: ["format", "pattern", "minLength", "maxLength"],
  number: FOR_NUMBERS,
  integer: FOR_NUMBERS,
  array: ["minItems", "maxItems", "uniqueItems"],
};

/** The formats that cards draw. Their patterns are left out, since the format is shorter and clearer. */
export const DISPLAYED_FORMATS: unknown[] = ["date", "date-time", "uri", "email"];

/** The formats of JSON Schema and OpenAPI. A strict validator throws on a library's own, such as `starts_with`. */
// deno-fmt-ignore
const KNOWN_FORMATS = [
  ...DISPLAYED_FORMATS, "time", "duration", "hostname", "ipv4", "ipv6", "uuid", "uri-reference", "uri-template",
  "json-pointer", "relative-json-pointer", "regex", "int32", "int64", "float", "double", "byte", "binary", "password",
];

/** Lookarounds, named groups, backreferences and Unicode classes, which some model providers refuse. */
const NOT_PORTABLE = /\(\?[^:]|\\[1-9k]|\\[pPu]\{/;

const TIMES = ["09:30:00", "09:30", "09:30:00.000", "09:30:00.000000", "09:30:00.000000000"];

/** The keywords to advertise for a variant. Other constraints that a model needs go in the description. */
export function constraintsOf({ type = "", keywords }: Variant): JsonSchema {
  const kept: JsonSchema = pick(keywords, ["title", "description", "enum", ...KEYWORDS[type] ?? []]);
  const sentences: string[] = [];
  function moveToDescription(keyword: string, words: (value: unknown) => string): void {
    if (kept[keyword] !== undefined) sentences.push(words(kept[keyword]));
    delete kept[keyword];
  }

  const isUsable = !keywords.patternHasFlags && !keywords.rewritten && compiled(kept.pattern);
  if (!isUsable || DISPLAYED_FORMATS.includes(kept.format) || NOT_PORTABLE.test(String(kept.pattern))) {
    delete kept.pattern;
  }
  if (!KNOWN_FORMATS.includes(kept.format)) delete kept.format;
  const time = type === "string" ? timeExample(keywords) : undefined;
  if (time?.utcOnly) {
    if (!keywords.rewritten) kept.pattern = "Z$";
    sentences.push(`In UTC, such as ${time.example}.`);
  } else if (time?.example.includes(".")) sentences.push(`Such as ${time.example}.`);
  if (keywords.native === "file") {
    const { maxBytes, types } = keywords as Required<FileRules>;
    sentences.push(`A file of ${sizeInWords(maxBytes)} at most${types ? `: ${types.join(", ")}` : ""}.`);
  }
  if (keywords.rewritten) {
    moveToDescription("maxLength", (most) => `At most ${most} characters.`);
    moveToDescription("maxItems", (most) => `At most ${most} items.`);
  }
  // Validators divide in floating point, where 0.07 is no multiple of 0.01.
  if (!Number.isInteger(kept.multipleOf)) moveToDescription("multipleOf", (step) => `A multiple of ${step}.`);
  if (kept.minimum === Number.MIN_SAFE_INTEGER) delete kept.minimum;
  if (kept.maximum === Number.MAX_SAFE_INTEGER) delete kept.maximum;

  if (sentences.length) {
    if (kept.description != null) sentences.unshift(asSentence(kept.description));
    kept.description = sentences.join(" ").trim();
  }
  return kept;
}

/** For a date and time with a pattern: an example that matches, and whether the pattern refuses an offset. */
export function timeExample(
  { format, pattern }: JsonSchema,
): { example: string; utcOnly: boolean } | undefined {
  const regex = format === "date-time" ? compiled(pattern) : undefined;
  const time = regex && TIMES.map((time) => `2026-03-04T${time}`).find((time) => regex.test(`${time}Z`));
  return time ? { example: `${time}Z`, utcOnly: !regex.test(`${time}+02:00`) } : undefined;
}

/** A pattern as JSON Schema reads it, which is in Unicode mode. */
export function compiled(pattern: unknown): RegExp | undefined {
  try {
    return typeof pattern === "string" ? new RegExp(pattern, "u") : undefined;
  } catch {
    return undefined;
  }
}
