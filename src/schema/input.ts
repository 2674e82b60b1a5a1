import { valueAt } from "../base/objects.ts";
import { convert } from "./convert.ts";
import { dottedPath, explain, type Issue, MAX_ISSUES, pathOf, unknownField } from "./issues.ts";
import type { JsonSchema } from "./json-schema.ts";
import { toNative } from "./native.ts";
import { portableInput } from "./portable-input.ts";
import { readFiles } from "./read-files.ts";
import { repairRefused } from "./repair-refused.ts";
import { type Rules, screen, type Screened } from "./screen.ts";
import { contains, holdsFiles, type Shape } from "./shape.ts";
import type { LibraryIssue, Schema, Validation } from "./standard-schema.ts";
import { droppedByValidator, mayDropKeys } from "./validator-drops.ts";
import { type Path, type Visitor, walk } from "./walk.ts";

/** Valid arguments, or the issues that make them invalid. */
export type ParsedInput =
  | {
    /** What the author's schema made of the arguments. */
    value: unknown;
    /** The arguments after repair, without undeclared keys, and before any default or transform. */
    args: Record<string, unknown>;
    /** The paths of the first undeclared keys that were dropped. */
    ignored: string[];
    issues?: undefined;
  }
  | { issues: Issue[] };

/** An input schema, converted once. */
export interface Input {
  shape: Shape;
  json: JsonSchema;
  parse(sent: Record<string, unknown>, rules: Rules): ParsedInput | Promise<ParsedInput>;
}

const MAX_IGNORED = 10;

/** Prepares an input schema. Throws an error that says what to do if it is not an object, or has no JSON Schema form. */
export function prepareInput(schema: Schema): Input {
  const { shape, strips, validate } = convert(schema, "input");
  const kinds = shape.variants.filter(({ type }) => type !== "null");
  if (!kinds.length || kinds.some(({ type, keywords }) => type !== "object" || keywords.native)) {
    throw new TypeError(
      "it is not an object; arguments need names, so wrap it, as in z.object({ value: ... })",
    );
  }
  const hasNative = contains(shape, ({ keywords }) => keywords.native);
  const coercing = contains(shape, ({ keywords }) => keywords.coerces);
  const validatorMayDrop = mayDropKeys(shape);
  const hasFiles = holdsFiles(shape);

  /** `first` is given for the second attempt, which comes after a repair. */
  function attempt(sent: unknown, rules: Rules, first?: Screened): ReturnType<Input["parse"]> {
    if (!hasFiles) return check(sent, rules, first);
    return readFiles(sent, shape).then(({ value, issues }) =>
      issues.length ? { issues } : check(value, rules, first)
    );
  }

  function check(sent: unknown, rules: Rules, first?: Screened): ReturnType<Input["parse"]> {
    const screened = screen(sent, shape, rules, coercing);
    const { value, issues, dropped, unsafe } = screened;
    if (issues.length) return { issues: issues.slice(0, MAX_ISSUES) };
    if (first) {
      dropped.unshift(...first.dropped);
      unsafe.unshift(...first.unsafe);
    }

    const conclude = (result: Validation<unknown>): ReturnType<Input["parse"]> => {
      if (!result.issues) {
        if (validatorMayDrop) {
          const lost = droppedByValidator(value, result.value, shape, strips);
          dropped.push(...lost.dropped);
          if (rules.writes) unsafe.push(...lost.unsafe);
        }
        return accepted(result.value, screened, shape);
      }
      const repaired = rules.repairs && !first ? repairRefused(value, shape, result.issues) : value;
      return repaired === value
        ? refused(result.issues, screened, shape)
        : attempt(repaired, rules, screened);
    };
    const result = validate(hasNative ? walk(value, shape, TO_NATIVE) : value);
    return result instanceof Promise ? result.then(conclude) : conclude(result);
  }

  return { shape, json: portableInput(shape), parse: (sent, rules) => attempt(sent, rules) };
}

/**
 * Builds the result for arguments that the validator accepted. Many converters write `additionalProperties: false`
 * for an object that only drops undeclared keys, so such a key is refused only if the validator left it in.
 */
function accepted(value: unknown, screened: Screened, shape: Shape): ParsedInput {
  const { dropped, kept, unsafe } = screened;
  if (unsafe.length) return { issues: unsafe.slice(0, MAX_ISSUES) };
  if (!kept.length) {
    return { value, args: screened.value as Record<string, unknown>, ignored: listed(dropped) };
  }

  const passedOn = kept.filter(({ path }) => valueAt(value, path) !== undefined);
  const issues = passedOn.filter(({ variant }) => variant!.strict === "all").map(unknownField);
  if (issues.length) return { issues };
  const ignored = listed([
    ...dropped,
    ...kept.filter((key) => !passedOn.includes(key)).map(({ path }) => path),
  ]);
  const args = passedOn.length ? screened.value : walk(screened.value, shape, {});
  return { value, args: args as Record<string, unknown>, ignored };
}

/** Builds the issues for refused arguments. Each library reports unknown keys differently, so the kit words those. */
function refused(
  found: readonly LibraryIssue[],
  { value, kept, unsafe }: Screened,
  shape: Shape,
): ParsedInput {
  const unknown = kept.filter(({ variant }) => variant!.strict === "all");
  const reported = new Set(unknown.flatMap(({ path }) => [dottedPath(path), dottedPath(path.slice(0, -1))]));
  const others = Array.from(found).slice(0, MAX_ISSUES).filter((issue) =>
    !reported.has(dottedPath(pathOf(issue)))
  );
  const issues = [
    ...unknown.map(unknownField),
    ...others.map((issue) => explain(issue, value, shape)),
    ...unsafe,
  ];
  return { issues: issues.slice(0, MAX_ISSUES) };
}

function listed(paths: Path[]): string[] {
  return paths.slice(0, MAX_IGNORED).map(dottedPath);
}

const TO_NATIVE: Visitor = {
  value(value: unknown, { variants }: Shape): unknown {
    // If any alternative accepts the text as a plain string, the text stays a string.
    const strings = variants.filter(({ type }) => type === "string" || !type);
    if (strings.some(({ keywords }) => !keywords.native && (keywords.enum?.includes(value) ?? true))) {
      return value;
    }
    return strings.reduce(
      (read, { keywords }) => keywords.native ? toNative(read, keywords.native) : read,
      value,
    );
  },
  undeclared: () => true,
};
