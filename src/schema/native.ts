// Values that a validator requires and JSON can't represent. A Date and a BigInt are sent as strings.
import type { JsonSchema } from "./json-schema.ts";

const NATIVE_FORMS: Record<string, JsonSchema | undefined> = {
  date: { type: "string", format: "date-time", native: "date" },
  bigint: { type: "string", pattern: "^-?\\d+$", native: "bigint" },
  undefined: { type: "null", native: "undefined" },
  void: { type: "null", native: "undefined" },
};
const NO_JSON_FORM = ["map", "set", "symbol", "function", "promise", "nan"];

const ISO_DATE = /^(\d{4}-\d\d-\d\d)([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/;

/** The JSON Schema for a type that JSON represents as another type. Throws for a type with no JSON form. */
export function nativeForm(type: string): JsonSchema | undefined {
  if (type === "blob") throw new TypeError("a blob has no name; use a file");
  if (NO_JSON_FORM.includes(type)) {
    throw new TypeError(`a ${type} has no JSON Schema form; use an array, an object or a string`);
  }
  return NATIVE_FORMS[type];
}

/** The Date or BigInt that a JSON value represents, or else the value itself. */
export function toNative(value: unknown, native: string): unknown {
  if (typeof value !== "string") return value;
  if (native === "bigint") return /^-?\d{1,1000}$/.test(value) ? BigInt(value) : value;
  // A time with no offset could be in any zone, and `Date` would roll 30 February over into March.
  const day = native === "date" && ISO_DATE.exec(value)?.[1];
  if (!day || !new Date(day).toJSON()?.startsWith(day)) return value;
  const date = new Date(value.replace(" ", "T"));
  return Number.isNaN(date.getTime()) ? value : date;
}
