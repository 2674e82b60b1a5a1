import { isBlank, parseJson, typeOf } from "../base/json.ts";
import { toNative } from "./native.ts";
import type { Shape, Variant } from "./shape.ts";
import { OMIT } from "./walk.ts";

const DECIMAL = /^[+-]?(?:(?:0|[1-9]\d*)(?:\.\d+)?|\.\d+)(e[+-]?\d+)?$/i;

const STARTS_AS_JSON = /^\s*[[{]/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|(-?[\d.]+(e[+-]?\d+)?)/gi;

/** Text that stands for no value in JSON, JavaScript or Python, or that was meant as JSON. */
const NOT_AN_ITEM = /^(null|NULL|undefined|None)$|^["[{]/;

/** Whether a value has the type, and one of the values, that a variant asks for. */
export function matches(value: unknown, { type, keywords: { native, enum: values } }: Variant): boolean {
  if (native === "date") return toNative(value, native) instanceof Date;
  if (native === "bigint") return typeof toNative(value, native) === "bigint";
  if (native === "undefined") return value === undefined;
  if (values) return values.includes(value);
  return !type || (type === "integer" ? Number.isInteger(value) : typeOf(value) === type);
}

/** Whether a value is of a kind that its shape accepts. The validator does the finer checks. */
export function fits(value: unknown, shape: Shape): boolean {
  return shape.variants.some((variant) => matches(value, variant));
}

/** The number that decimal text represents, unless it is too large or too small to keep its value. */
export function numberIn(text: string): number | undefined {
  const [whole, exponent = ""] = DECIMAL.exec(text) ?? [];
  const number = Number(whole);
  const underflows = number === 0 && /[1-9]/.test(text.slice(0, text.length - exponent.length));
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER && !underflows ? number : undefined;
}

/** The first number in JSON text that parsing would change, such as an integer past 2⁵³. */
export function roundedNumberIn(text: string): string | undefined {
  if (!STARTS_AS_JSON.test(text) || parseJson(text) === undefined) return undefined;
  for (const [, digits, exponent] of text.matchAll(STRING_OR_NUMBER)) {
    if (!digits || numberIn(digits) !== undefined) continue;
    // A caller who writes 6e23 does not expect an exact integer.
    if (!exponent || !Number(digits) || !Number.isFinite(Number(digits))) return digits;
  }
}

/**
 * Repairs a value that does not fit its shape, if the value has only one possible meaning. `wasRefused` says that the
 * validator refused this value itself, which is the only way to know that an author's own check refuses a blank.
 */
export function repair(value: unknown, shape: Shape, optional: boolean, wasRefused: boolean): unknown {
  if (fits(value, shape)) {
    const isRefusedBlank = value !== null && isBlank(value) &&
      (wasRefused || shape.variants.every(refusesBlank));
    return optional && isRefusedBlank ? OMIT : value;
  }
  if (isBlank(value)) return optional ? OMIT : value;

  const readings = readingsOf(value, shape.variants);
  if (readings.length === 1) return readings[0];
  return readings.length === 0 && isLoneItem(value, shape) ? [value] : value;
}

/** The different values of these variants that a number or a text could stand for. */
export function readingsOf(value: unknown, variants: Variant[]): unknown[] {
  // It is parsed once, so that two kinds of object find the same reading.
  const isJson = typeof value === "string" && STARTS_AS_JSON.test(value) && !roundedNumberIn(value);
  const json = isJson ? parseJson(value) : undefined;
  const readings = variants.flatMap((variant) => {
    const { type } = variant;
    const candidates = type === "array" || type === "object" ? [json] : scalarReadings(value, variant);
    return candidates.filter((read) => read !== undefined && matches(read, variant));
  });
  return [...new Set(readings)];
}

function scalarReadings(value: unknown, { type, keywords }: Variant): unknown[] {
  if (typeof value === "number") {
    return type === "string" && Number.isSafeInteger(value) ? [String(value)] : [];
  }
  if (typeof value !== "string") return [];

  const text = value.trim();
  const word = text.toLowerCase();
  if (type === "string") {
    return keywords.enum?.filter((choice) => String(choice).toLowerCase() === word) ?? [text];
  }
  if (type === "number" || type === "integer") return [numberIn(text)];
  return /^(true|false|null)$/.test(word) ? [JSON.parse(word)] : [];
}

function refusesBlank({ type, keywords }: Variant): unknown {
  return type !== "string" || keywords.format || keywords.minLength;
}

/** Whether a value can only be the single item of a list. "a, b" might be one item or two. */
function isLoneItem(value: unknown, { variants }: Shape): boolean {
  const [list, ...others] = variants.filter(({ type }) => type !== "null");
  if (others.length || list?.type !== "array" || !list.rest || list.tuple) return false;
  // The value is tried as an item and never as a list again, or a list of lists would wrap it for ever.
  const item = { ...list.rest, variants: list.rest.variants.filter(({ type }) => type !== "array") };
  const read = repair(value, item, false, false);
  const isDoubtful = typeof value === "string" && typeOf(read) !== "object" &&
    (/[,;\n]/.test(value) || NOT_AN_ITEM.test(value.trim()));
  return !isDoubtful && fits(read, item);
}
