import { toJson } from "../base/json.ts";
import { convert } from "./convert.ts";
import { explain, MAX_ISSUES, summarize } from "./issues.ts";
import type { JsonSchema } from "./json-schema.ts";
import { portableOutput } from "./portable-output.ts";
import { holdsFiles, type Shape } from "./shape.ts";
import type { Schema, Validation } from "./standard-schema.ts";
import { walk } from "./walk.ts";

/** A view's schema, converted once. */
export interface View {
  shape: Shape;
  schema: JsonSchema;
  defs?: Record<string, JsonSchema>;
  /** The value as callers see it: parsed, as plain JSON, with only what is declared. May be a promise. */
  parse(value: unknown): unknown;
}

/** Prepares a view's schema. Throws an error that says what to do if it has no JSON Schema form. */
export function prepareView(schema: Schema, mismatch = "The result does not match its view"): View {
  const { shape, strips, validate } = convert(schema, "output");
  if (holdsFiles(shape)) throw new TypeError("it has a file; return files as `attachments`");

  function conclude(result: Validation<unknown>, value: unknown): unknown {
    if (result.issues) {
      const issues = Array.from(result.issues).slice(0, MAX_ISSUES).map((issue) =>
        explain(issue, value, shape)
      );
      throw new TypeError(`${mismatch}: ${summarize(issues)}`);
    }
    const json = toJson(result.value, true) ?? null;
    return strips ? json : walk(json, shape, {});
  }

  return {
    shape,
    ...portableOutput(shape),
    parse(value): unknown {
      const result = validate(value);
      return result instanceof Promise
        ? result.then((done) => conclude(done, value))
        : conclude(result, value);
    },
  };
}
