import { clip, quote } from "./json.ts";
import { fits } from "./repair.ts";
import { type Shape, typeOf, type Variant } from "./shape.ts";
import type { LibraryIssue } from "./standard-schema.ts";
import { childOf, type Path, variantFor } from "./walk.ts";

/** What is wrong with one argument. */
export interface Issue {
  /** Keys and indexes joined by dots, such as `lines.0.cents`. Empty for the arguments as a whole. */
  path: string;
  /** The cause. */
  message: string;
}

/** How many issues a refusal's details hold. */
export const MAX_ISSUES = 25;

const ISSUES_IN_MESSAGE = 5;

/** An issue at a path. */
export function issueAt(path: Path, message: string): Issue {
  return { path: clip(path.join("."), 200), message };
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

/** Words a wrong type or choice in the same way for every library. Other causes keep the library's words. */
export function explain(issue: LibraryIssue, root: unknown, rootShape: Shape): Issue {
  const path = pathOf(issue);
  let value = root;
  let shape: Shape | undefined = rootShape;
  for (const key of path) {
    shape = shape && childOf(variantFor(value, shape), key);
    value = Object.hasOwn(Object(value), key) ? (value as Record<string, unknown>)[key] : undefined;
  }
  const fromAuthor = "code" in issue && issue.code === "custom" ||
    "kind" in issue && issue.kind === "validation";
  if (!shape || fits(value, shape) || fromAuthor && value === undefined) {
    return issueAt(path, clip(issue.message, 200));
  }
  return issueAt(path, mismatch(value, shape));
}

/** Says what a shape takes and what it got. */
export function mismatch(value: unknown, shape: Shape): string {
  const wanted = clip([...new Set(shape.variants.flatMap(expected))].join(" or "), 400);
  return value === undefined
    ? `required, expected ${wanted}`
    : `expected ${wanted}, received ${received(value)}`;
}

function expected({ type = "value", keywords: { native, enum: values } }: Variant): string[] {
  if (values) return values.map((value) => JSON.stringify(value));
  if (native === "date") return ["an ISO date with its offset, such as 2026-03-04T09:30:00Z"];
  if (native === "bigint") return ["an integer as a string"];
  return [type === "null" ? "null" : `${/^[aeiou]/.test(type) ? "an" : "a"} ${type}`];
}

/** A caller's value, as a message shows it. */
export function received(value: unknown): string {
  if (typeof value === "string") return quote(value);
  return typeof value === "object" && value !== null ? `an ${typeOf(value)}` : clip(String(value), 80);
}
