import { parseJson } from "./json.ts";
import { type Shape, typeOf, type Variant } from "./shape.ts";
import { OMIT } from "./walk.ts";

const DECIMAL = /^[+-]?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;
const ISO_DATE = /^(\d{4}-\d\d-\d\d)([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/;

/** Whether a value has the type, and one of the values, that a variant asks for. */
function matches(value: unknown, { type, keywords: { native, enum: values } }: Variant): boolean {
  if (native === "date") return toNative(value, native) instanceof Date;
  if (native === "bigint") return typeof toNative(value, native) === "bigint";
  if (native === "undefined") return value === undefined;
  if (values) return values.includes(value);
  return !type || (type === "integer" ? Number.isInteger(value) : typeOf(value) === type);
}

/** Whether a value is of a kind that its shape takes. Finer checks are the validator's. */
export function fits(value: unknown, shape: Shape): boolean {
  return shape.variants.some((variant) => matches(value, variant));
}

/** The Date or BigInt that a JSON value spells, or else the value itself. */
export function toNative(value: unknown, native: string): unknown {
  if (typeof value !== "string") return value;
  if (native === "bigint") return /^-?\d{1,1000}$/.test(value) ? BigInt(value) : value;
  // A time with no offset could be anywhere's, and `Date` would roll 30 February over into March.
  const day = native === "date" && ISO_DATE.exec(value)?.[1];
  if (!day || !new Date(day).toJSON()?.startsWith(day)) return value;
  const date = new Date(value.replace(" ", "T"));
  return Number.isNaN(date.getTime()) ? value : date;
}

/**
 * Mends a value that its shape does not take, where it has one reading. `blamed` says that the validator
 * refused this very value, which is the only way to know that a check of the author's refuses a blank.
 */
export function repair(value: unknown, shape: Shape, optional: boolean, blamed: boolean): unknown {
  const blank = typeof value === "string" && !value.trim();
  if (fits(value, shape)) {
    return optional && blank && (blamed || shape.variants.every(refusesBlank)) ? OMIT : value;
  }
  if (blank || value === null) return optional ? OMIT : value;

  const readings = new Set(
    shape.variants.flatMap((variant) => readingsOf(value, variant).filter((read) => matches(read, variant))),
  );
  if (readings.size === 1) return [...readings][0];
  return readings.size === 0 && isLoneItem(value, shape) ? [value] : value;
}

function refusesBlank({ type, keywords }: Variant): unknown {
  return type !== "string" || keywords.format || keywords.minLength;
}

function readingsOf(value: unknown, { type, keywords }: Variant): unknown[] {
  if (typeof value === "number") {
    return type === "string" && Number.isSafeInteger(value) ? [String(value)] : [];
  }
  if (typeof value !== "string") return [];

  const text = value.trim();
  const word = text.toLowerCase();
  if (type === "string") {
    return keywords.enum?.filter((choice) => String(choice).toLowerCase() === word) ?? [text];
  }
  if (type === "number" || type === "integer") {
    return DECIMAL.test(text) && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER ? [Number(text)] : [];
  }
  // What is left is spelt as JSON spells it: true, false, null, an array or an object.
  const read = parseJson(type === "array" || type === "object" ? text : word);
  return read === undefined ? [] : [read];
}

/** Whether a value can only be the single item of a list. "a, b" might be one item or two. */
function isLoneItem(value: unknown, { variants }: Shape): boolean {
  if (value === undefined || typeof value === "string" && /[,;\n]|^\s*\[/.test(value)) return false;
  const [list, ...others] = variants.filter(({ type }) => type !== "null");
  if (others.length || list?.type !== "array" || !list.rest || list.tuple) return false;
  // The value is tried as an item and never as a list again, or a list of lists would wrap it for ever.
  const item = { ...list.rest, variants: list.rest.variants.filter(({ type }) => type !== "array") };
  return fits(repair(value, item, false, false), item);
}
