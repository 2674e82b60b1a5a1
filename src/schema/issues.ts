import { typeOf } from "../base/json.ts";
import { fieldsOf, valueAt } from "../base/objects.ts";
import { clip, quote } from "../base/text.ts";
import { timeExample } from "./constraints.ts";
import type { JsonSchema } from "./json-schema.ts";
import { fits, roundedNumberIn } from "./repair.ts";
import { holdsFiles, isRequired, type Shape, type Variant } from "./shape.ts";
import type { LibraryIssue } from "./standard-schema.ts";
import { childOf, type Path, variantFor } from "./walk.ts";

/** What is wrong with one argument. */
export interface Issue {
  /** Keys and indexes joined by dots, such as `lines.0.cents`. Empty for the arguments as a whole. */
  path: string;
  /** The cause, in words. */
  message: string;
  /** The cause, for a program. */
  code?: "required" | "invalid_type" | "invalid_value" | "unknown_field";
  /** For a missing or mistyped value: the `type`, `format` or `enum` that the argument accepts. */
  expected?: JsonSchema;
}

/** How many issues a refusal's details hold. */
export const MAX_ISSUES = 25;

const ISSUES_IN_MESSAGE = 5;

/** How many choices an issue lists as `expected`, and how many fields it offers for an unknown one. */
const MAX_LISTED = 50;

/** A path as an issue shows it. */
export function dottedPath(path: Path): string {
  return clip(path.map((key) => clip(String(key), 200)).join("."), 200);
}

/** An issue at a path. */
export function issueAt(path: Path, code: Issue["code"], message: string): Issue {
  return { path: dottedPath(path), message, code };
}

/** The issue for a missing string argument that the kit itself adds, such as `id`. */
export function missingText(path: string, wanted = "a string"): Issue {
  return { path, message: `required, expected ${wanted}`, code: "required", expected: { type: "string" } };
}

/** The issue for an undeclared key in a strict object. */
export function unknownField({ path, variant }: { path: Path; variant: Variant | undefined }): Issue {
  const fields = [...variant?.fields?.keys() ?? []].slice(0, MAX_LISTED).join(", ");
  return issueAt(
    path,
    "unknown_field",
    `unknown field, expected ${fields ? `only ${clip(fields, 200)}` : "none"}`,
  );
}

/** One line that names the first few issues. */
export function summarize(issues: Issue[]): string {
  const lines = issues.slice(0, ISSUES_IN_MESSAGE).map(({ path, message }) =>
    path ? `${path}: ${message}` : message
  );
  return lines.join("; ") + (issues.length > lines.length ? "; and more" : "");
}

/** A library's path, as keys and indexes. */
export function pathOf({ path = [] }: LibraryIssue): Path {
  // `Array.from`, since ArkType's paths are a subclass that `map` would construct wrongly.
  return Array.from(path, (step) => {
    const key = typeof step === "object" ? step.key : step;
    return typeof key === "number" ? key : String(key);
  });
}

/** Converts a library's issue. A wrong type or choice gets the kit's message, and any other keeps the library's. */
export function explain(issue: LibraryIssue, root: unknown, rootShape: Shape): Issue {
  const path = pathOf(issue);
  const value = valueAt(root, path);
  const shape = path.reduce<Shape | undefined>(
    (parent, key, depth) => parent && childOf(variantFor(valueAt(root, path.slice(0, depth)), parent), key),
    rootShape,
  );
  const { code, kind, format } = fieldsOf(issue);
  const fromAuthor = code === "custom" || kind === "validation";
  if (shape && !fits(value, shape) && !(fromAuthor && value === undefined)) {
    return mismatch(value, shape, path);
  }
  const inner = shape && shape.variants.length > 1 && !fromAuthor && firstMismatch(value, shape, path);
  if (inner) return inner;

  const time = format === "datetime" &&
    shape?.variants.map(({ keywords }) => timeExample(keywords)).find(Boolean);
  const hint = time
    ? `: expected a time ${time.utcOnly ? "in UTC" : "with its offset"}, such as ${time.example}`
    : "";
  return issueAt(path, "invalid_value", clip(issue.message, 200) + hint);
}

/** Finds a missing or mistyped field in a union, since libraries report only that the whole union failed. */
function firstMismatch(value: unknown, shape: Shape, path: Path): Issue | undefined {
  if (shape.variants.some(({ keywords }) => keywords.lenient)) return undefined;
  if (!fits(value, shape)) return mismatch(value, shape, path);
  const variant = typeof value === "object" && value && variantFor(value, shape);
  if (!variant) return undefined;
  const keys = Array.isArray(value)
    ? value.keys()
    : new Set([...Object.keys(value), ...variant.keywords.required ?? []]);
  for (const key of keys) {
    const [field, child] = [valueAt(value, [key]), childOf(variant, key)];
    const isOptional = field === undefined && !isRequired(variant, String(key));
    const issue = child && !isOptional && firstMismatch(field, child, [...path, key]);
    if (issue) return issue;
  }
}

/** The issue for a value that is missing or has the wrong type. */
export function mismatch(value: unknown, shape: Shape, path: Path): Issue {
  const { variants } = shape;
  const wanted = clip([...new Set(variants.flatMap(expectedWords))].join(" or "), 400);
  const cause = variants.some(({ type }) => type === "object" || type === "array") && rounding(value);
  // Text in place of a file may be its content, which no error may hold.
  const got = typeof value === "string" && holdsFiles(shape) ? "text" : received(value);
  const issue = value === undefined ? issueAt(path, "required", `required, expected ${wanted}`) : issueAt(
    path,
    "invalid_type",
    `expected ${wanted}, received ${got}${cause ? `: ${cause}` : ""}`,
  );
  return { ...issue, expected: expectedSchema(variants) };
}

/** The reason to refuse JSON text, if parsing it would round a number. */
export function rounding(value: unknown): string | undefined {
  const number = typeof value === "string" ? roundedNumberIn(value) : undefined;
  return number && `the number ${clip(number, 80)} would be rounded`;
}

/** The issue for a value that the schema would convert into something that nobody meant. */
export function misread(value: unknown, shape: Shape, path: Path): Issue {
  if (!fits(value, shape)) return mismatch(value, shape, path);
  const { coerces } = shape.variants.find(({ keywords }) => keywords.coerces)!.keywords;
  return issueAt(path, "invalid_value", `${received(value)} would be misread as a ${coerces}`);
}

function expectedWords({ type = "value", keywords: { native, enum: values } }: Variant): string[] {
  if (values) return values.map((value) => JSON.stringify(value));
  if (native === "date") return ["an ISO date with its offset, such as 2026-03-04T09:30:00Z"];
  if (native === "file") return ["a file, as { name, base64 } or { name, text }"];
  if (native === "bigint") return ["an integer as a string"];
  return [type === "null" ? "null" : `${/^[aeiou]/.test(type) ? "an" : "a"} ${type}`];
}

function expectedSchema(variants: Variant[]): JsonSchema {
  const kinds = variants.filter(({ type }) => type !== "null");
  const choices = kinds.every(({ keywords }) => keywords.enum) &&
    kinds.flatMap(({ keywords }) => keywords.enum!);
  if (choices && choices.length <= MAX_LISTED) return { enum: [...new Set(choices)] };
  const [{ type, keywords: { format } }, ...others] = kinds;
  return type && !others.length ? { type, ...format && { format } } : {};
}

/** A caller's value, as a message shows it. */
export function received(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (value instanceof Blob) return "a file";
  return typeof value === "object" && value !== null ? `an ${typeOf(value)}` : clip(String(value), 80);
}
