// Finds what a validator would accept without an error: an undeclared key, or a value that it would misread.
import { isBlank } from "../base/json.ts";
import { isObject } from "../base/objects.ts";
import { coerceExactly, coerces, LOSSY } from "./coercion.ts";
import { type Issue, issueAt, MAX_ISSUES, mismatch, misread } from "./issues.ts";
import { isRequired, type Shape, type Variant } from "./shape.ts";
import { createSpeller, misspells, type Speller } from "./spelling.ts";
import { isAddedByClient, misnamed } from "./undeclared.ts";
import { OMIT, type Path, TOO_DEEP, variantFor, type Visitor, walk } from "./walk.ts";

/** How one call's arguments are read. */
export interface Rules {
  /** Whether values that the schema refuses are repaired. */
  repairs: boolean;
  /** Whether the call is a write, for which it may be unsafe to drop an undeclared key. */
  writes: boolean;
  /** The kit's own arguments that were not sent, and so may have been misspelt. */
  absent: readonly string[];
}

/** A key that its object does not declare. */
export interface UndeclaredKey {
  path: Path;
  variant: Variant | undefined;
}

/** Arguments that are ready for the validator, unless there are issues. */
export interface Screened {
  value: unknown;
  issues: Issue[];
  /** The first of the keys that were dropped. */
  dropped: Path[];
  /** The first of the keys that were left in, for the validator to refuse. */
  kept: UndeclaredKey[];
  /** The issues for keys that a write must not lose. The validator still runs, so that one error has every cause. */
  unsafe: Issue[];
}

const spellers = new WeakMap<Variant, Speller>();

/** Checks arguments before the validator sees them. `coercing` says whether any part of the schema coerces. */
export function screen(sent: unknown, shape: Shape, rules: Rules, coercing: boolean): Screened {
  const screened: Screened = { value: sent, issues: [], dropped: [], kept: [], unsafe: [] };
  const { issues, dropped, kept, unsafe } = screened;

  const visitor: Visitor = {
    tooDeep(): never {
      throw TOO_DEEP; // ends the walk at once: arguments made in-process may have cycles
    },
    undeclared(key, object, variant, path): boolean {
      const isFromClient = isAddedByClient(key, path);
      const meant = !isFromClient && issues.length < MAX_ISSUES &&
        meantBy(key, object, variant, path.length ? [] : rules.absent);
      if (meant) {
        issues.push(issueAt([...path, key], "unknown_field", `unknown field, did you mean "${meant}"?`));
      }
      const issue = rules.writes && variant && unsafe.length < MAX_ISSUES &&
        misnamed(key, object, [variant], path);
      if (issue) unsafe.push(issue);
      // Models fill in null or a blank for what they don't have, and that means nothing.
      const keeps = !issue && !isFromClient && !!variant?.strict && key !== "__proto__" &&
        (!rules.repairs || rules.writes && !isBlank(object[key]));
      if (keeps && kept.length < MAX_ISSUES) kept.push({ path: [...path, key], variant });
      if (!keeps && dropped.length < MAX_ISSUES) dropped.push([...path, key]);
      return keeps;
    },
    value: !coercing ? undefined : (value, shape, path, optional) => {
      if (issues.length >= MAX_ISSUES) return value;
      if (isObject(value)) issues.push(...missingCoerced(value, shape, path));
      if (!coerces(shape) || value === undefined) return value;
      const exact = coerceExactly(value, shape);
      if (exact !== LOSSY) return exact;
      if (optional && rules.repairs && isBlank(value)) return OMIT;
      issues.push(misread(value, shape, path));
      return value;
    },
  };

  try {
    screened.value = walk(sent, shape, visitor);
  } catch (error) {
    if (error !== TOO_DEEP) throw error;
    screened.issues = [issueAt([], "invalid_value", TOO_DEEP.message)];
  }
  return screened;
}

/** The absent field that an undeclared key misspells, if any. */
function meantBy(
  key: string,
  object: object,
  variant: Variant | undefined,
  absent: readonly string[],
): string | undefined {
  if (variant && !spellers.has(variant)) {
    spellers.set(variant, createSpeller([...variant.fields?.keys() ?? []]));
  }
  const near = [
    ...variant ? spellers.get(variant)!(key) : [],
    ...absent.filter((name) => misspells(key, name)),
  ];
  // A model that sends a page's cursor back under the name that it read would get the first page for ever.
  if (variant?.fields?.has("cursor") && misspells(key, "next_cursor")) near.push("cursor");
  return near.find((name) => !Object.hasOwn(object, name));
}

/** The issues for missing required fields that coerce. The validator would turn them into "undefined" or false. */
function missingCoerced(object: Record<string, unknown>, shape: Shape, path: Path): Issue[] {
  const variant = variantFor(object, shape);
  if (!variant?.fields || variant.keywords.lenient) return [];
  return [...variant.fields]
    .filter(([key, field]) => object[key] === undefined && coerces(field) && isRequired(variant, key))
    .filter(([, field]) => !field.variants.some(({ keywords }) => keywords.lenient))
    .map(([key, field]) => mismatch(undefined, field, [...path, key]));
}
