import { convert } from "./convert.ts";
import { explain, type Issue, issueAt, MAX_ISSUES, mismatch, pathOf } from "./issues.ts";
import { type JsonSchema, MAX_DEPTH } from "./json.ts";
import { portableInput } from "./portable.ts";
import { fits, repair, toNative } from "./repair.ts";
import { contains, type Shape } from "./shape.ts";
import { misspells } from "./spelling.ts";
import type { LibraryIssue, Schema } from "./standard-schema.ts";
import { OMIT, type Visitor, walk } from "./walk.ts";

/** Arguments that passed, or why they did not. */
export type ParsedInput =
  | {
    /** What the author's schema made of the arguments. */
    value: unknown;
    /** What the schema was given: repaired, without undeclared keys, and before any default or transform. */
    args: Record<string, unknown>;
    issues?: undefined;
  }
  | { issues: Issue[] };

/** An input schema, converted once. */
export interface Input {
  shape: Shape;
  json: JsonSchema;
  /** `absent` are the names of other arguments that the caller could have sent, and might have misspelt. */
  parse(sent: Record<string, unknown>, absent: readonly string[]): ParsedInput | Promise<ParsedInput>;
}

const TOO_DEEP = new RangeError(`arguments may nest ${MAX_DEPTH} levels deep at most`);

/** Prepares an input schema. Throws, with the mend, where it is no object or has no JSON Schema form. */
export function prepareInput(schema: Schema): Input {
  const { shape, validate } = convert(schema, "input");
  const kinds = shape.variants.filter(({ type }) => type !== "null");
  if (!kinds.length || kinds.some(({ type }) => type !== "object")) {
    throw new TypeError("it is not an object; arguments have names, so put it in a field of one");
  }
  const hasNative = contains(shape, ({ keywords }) => keywords.native);
  const coerces = contains(shape, ({ keywords }) => keywords.coerces);

  function attempt(sent: unknown, absent: readonly string[], mayRepair: boolean): ReturnType<Input["parse"]> {
    const issues: Issue[] = [];
    let args: Record<string, unknown>;
    try {
      args = walk(sent, shape, screening(issues, absent, coerces)) as typeof args;
    } catch (error) {
      if (error !== TOO_DEEP) throw error;
      return { issues: [issueAt([], TOO_DEEP.message)] };
    }
    if (issues.length) return { issues: issues.slice(0, MAX_ISSUES) };

    const conclude = (result: Awaited<ReturnType<typeof validate>>): ReturnType<Input["parse"]> => {
      if (!result.issues) return { value: result.value, args };
      const repaired = mayRepair ? walk(args, shape, repairing(result.issues)) : args;
      if (repaired !== args) return attempt(repaired, absent, false);
      return {
        issues: Array.from(result.issues).slice(0, MAX_ISSUES).map((issue) => explain(issue, args, shape)),
      };
    };
    const result = validate(hasNative ? walk(args, shape, REVIVING) : args);
    return result instanceof Promise ? result.then(conclude) : conclude(result);
  }

  return { shape, json: portableInput(shape), parse: (sent, absent) => attempt(sent, absent, true) };
}

/** Finds what the validator would let through in silence: a misspelt key, or a value that it would misread. */
function screening(issues: Issue[], absent: readonly string[], coerces: boolean): Visitor {
  return {
    tooDeep(): never {
      throw TOO_DEEP; // ends the walk at once: arguments made in-process may have cycles
    },
    undeclared(key, object, variant, path): false {
      const meant = [...variant?.fields?.keys() ?? [], ...path.length ? [] : absent]
        .find((name) => !Object.hasOwn(object, name) && (misspells(key, name) || echoes(key, name)));
      if (meant) issues.push(issueAt([...path, key], `unknown field, did you mean "${meant}"?`));
      return false;
    },
    value: !coerces ? undefined : (value, shape, path, optional) => {
      if (!shape.variants.some(({ keywords }) => keywords.coerces)) return value;
      if (typeof value !== "string" && value !== null) return value;
      const read = repair(value, shape, optional, false);
      if (read !== OMIT && !fits(read, shape)) issues.push(issueAt(path, mismatch(value, shape)));
      return read;
    },
  };
}

/** A model that sends a page's cursor back under the name that it read would get the first page for ever. */
function echoes(key: string, name: string): boolean {
  return name === "cursor" && misspells(key, "next_cursor");
}

/** Repairs the values that the validator refused, and what is inside them. All else stays as it was sent. */
function repairing(issues: readonly LibraryIssue[]): Visitor {
  const paths = Array.from(issues, pathOf);
  const blamed = new Set(paths.map((path) => JSON.stringify(path)));
  const parents = new Set(paths.map((path) => JSON.stringify(path.slice(0, -1))));
  // The walk is depth first, so this is the depth of the refused value that it is inside of, if any.
  let inside = Infinity;
  return {
    value(value, shape, path, optional): unknown {
      const here = JSON.stringify(path);
      const isBlamed = blamed.has(here);
      // A validator that refuses a union's tag has not looked at the rest of the object.
      const isRefused = isBlamed || shape.variants.length > 1 && parents.has(here);
      if (path.length <= inside) inside = isRefused ? path.length : Infinity;
      if (path.length < inside || !isBlamed && shape.variants.some(({ keywords }) => keywords.lenient)) {
        return value;
      }
      return repair(value, shape, optional, isBlamed);
    },
    // JSON text may have held either. They are left for the second screening to find.
    undeclared: () => true,
    tooDeep(): void {},
  };
}

const REVIVING: Visitor = {
  value(value: unknown, { variants }: Shape): unknown {
    const strings = variants.filter(({ type }) => type === "string" || !type);
    if (strings.some(({ keywords }) => !keywords.native && !keywords.enum)) return value;
    return strings.reduce(
      (read, { keywords }) => keywords.native ? toNative(read, keywords.native) : read,
      value,
    );
  },
};
