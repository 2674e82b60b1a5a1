import { valueAt } from "../base/objects.ts";
import { convert } from "./convert.ts";
import { dottedPath, explain, type Issue, MAX_ISSUES, pathOf, unknownField } from "./issues.ts";
import type { JsonSchema } from "./json-schema.ts";
import { toNative } from "./native.ts";
import { portableInput } from "./portable-input.ts";
import { repairRefused } from "./repair-refused.ts";
import { type Rules, screen, type Screened } from "./screen.ts";
import { contains, type Shape } from "./shape.ts";
import type { LibraryIssue, Schema, Validation } from "./standard-schema.ts";
import { droppedByUnions, hasRivals } from "./union-drops.ts";
import { type Path, type Visitor, walk } from "./walk.ts";

/** Arguments that passed, or why they did not. */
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

/** Prepares an input schema. Throws an error that says what to do if it is no object, or has no JSON Schema form. */
export function prepareInput(schema: Schema): Input {
  const { shape, strips, validate } = convert(schema, "input");
  const kinds = shape.variants.filter(({ type }) => type !== "null");
  if (!kinds.length || kinds.some(({ type }) => type !== "object")) {
    throw new TypeError("it is not an object; arguments have names, so put it in a field of one");
  }
  const hasNative = contains(shape, ({ keywords }) => keywords.native);
  const coercing = contains(shape, ({ keywords }) => keywords.coerces);
  const hasUnion = hasRivals(shape);

  /** `droppedBefore` is given for the second attempt, which comes after a repair. */
  function attempt(sent: unknown, rules: Rules, droppedBefore?: Path[]): ReturnType<Input["parse"]> {
    const screened = screen(sent, shape, rules, coercing);
    const { value, issues, dropped } = screened;
    if (issues.length) return { issues: issues.slice(0, MAX_ISSUES) };
    if (droppedBefore) dropped.unshift(...droppedBefore);

    const conclude = (result: Validation<unknown>): ReturnType<Input["parse"]> => {
      if (!result.issues) {
        if (hasUnion) dropped.push(...droppedByUnions(value, result.value, shape, strips));
        return accepted(result.value, screened, shape);
      }
      const repaired = rules.repairs && !droppedBefore ? repairRefused(value, shape, result.issues) : value;
      return repaired === value ? refused(result.issues, screened, shape) : attempt(repaired, rules, dropped);
    };
    const result = validate(hasNative ? walk(value, shape, TO_NATIVE) : value);
    return result instanceof Promise ? result.then(conclude) : conclude(result);
  }

  return { shape, json: portableInput(shape), parse: (sent, rules) => attempt(sent, rules) };
}

/**
 * The validator has the last word on an undeclared key, since many converters write `additionalProperties: false`
 * for an object that only drops them. One that it passes on unseen is refused here.
 */
function accepted(value: unknown, screened: Screened, shape: Shape): ParsedInput {
  const { dropped, kept } = screened;
  if (!kept.length) {
    return { value, args: screened.value as Record<string, unknown>, ignored: listed(dropped) };
  }

  const passedOn = kept.filter(({ path }) => valueAt(value, path) !== undefined);
  const issues = passedOn.filter(({ variant }) => variant!.strict === "all").map(unknownField);
  if (issues.length) return { issues };
  const ignored = listed([
    ...dropped,
    ...kept.filter((stray) => !passedOn.includes(stray)).map(({ path }) => path),
  ]);
  const args = passedOn.length ? screened.value : walk(screened.value, shape, {});
  return { value, args: args as Record<string, unknown>, ignored };
}

/** Libraries blame an unknown key, or its object, in words of their own. The kit names each key. */
function refused(found: readonly LibraryIssue[], { value, kept }: Screened, shape: Shape): ParsedInput {
  const strays = kept.filter(({ variant }) => variant!.strict === "all");
  const told = new Set(strays.flatMap(({ path }) => [dottedPath(path), dottedPath(path.slice(0, -1))]));
  const others = Array.from(found).slice(0, MAX_ISSUES).filter((issue) =>
    !told.has(dottedPath(pathOf(issue)))
  );
  const issues = [...strays.map(unknownField), ...others.map((issue) => explain(issue, value, shape))];
  return { issues: issues.slice(0, MAX_ISSUES) };
}

function listed(paths: Path[]): string[] {
  return paths.slice(0, MAX_IGNORED).map(dottedPath);
}

const TO_NATIVE: Visitor = {
  value(value: unknown, { variants }: Shape): unknown {
    // A union takes the first alternative that accepts, and a plain string anywhere in it accepts the text.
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
