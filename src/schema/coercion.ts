// A schema that coerces accepts nearly anything: `Number("")` is 0, `Boolean("false")` is true and `String(null)`
// is "null". So a value reaches such a schema only if the conversion gives what the caller meant.
import { toNative } from "./native.ts";
import { matches, numberIn } from "./repair.ts";
import type { Shape, Variant } from "./shape.ts";

/** What `coerceExactly` returns for a value that the schema would misread. */
export const LOSSY: unique symbol = Symbol("lossy");

/** March 1973. A smaller number is more likely to be a count of seconds, or a year, than a date before then. */
const LEAST_MILLISECONDS = 1e11;

const BOOLEANS = new Map<unknown, boolean>([
  ...[true, "true", 1, "1"].map((word) => [word, true] as const),
  ...[false, "false", 0, "0"].map((word) => [word, false] as const),
]);

/** What a checkbox or a switch sends. These words are accepted only where the author's schema checks the text. */
const SWITCHES = new Map<unknown, boolean>([["on", true], ["yes", true], ["", false]]);

const ISO_DAY = /^[1-9]\d{3}-\d\d-\d\d(?=[T ])/i;
const NAMED_DAY = /^(?:[a-z]{3,9},? )?((?:\d\d? [a-z]{3,9}|[a-z]{3,9} \d\d?),? [1-9]\d{3}),?/i;
const TIME_AND_ZONE =
  /^[T ]\d\d?:\d\d(:\d\d(\.\d+)?)?( [AP]M)? ?(Z|UTC?|GMT|(UTC|GMT)?[+-]\d\d(:?\d\d)?)( \([^()]*\))?$/i;

interface Coercion {
  /** What the validator does. It returns NaN, or throws, where the validator would refuse. */
  convert(value: unknown): unknown;
  /** What the caller meant, or undefined if that is not clear. Text has been trimmed. */
  meant(value: unknown, variant: Variant): unknown;
}

const COERCIONS: Record<string, Coercion> = {
  number: {
    convert: Number,
    meant(value, variant): number | undefined {
      if (typeof value !== "string") return ifNumber(value);
      // Zero may be all that is left of a blank, or of a tiny number.
      const isWhole = Number.isSafeInteger(Number(value)) &&
        (Number(value) !== 0 || /^0[box.]0*$/i.test(value));
      return checksText(variant) && isWhole
        ? Number(value)
        : numberIn(value.replace(/^([+-]?)0+(?=\d)/, "$1"));
    },
  },
  bigint: {
    convert: (value) => BigInt(value as string),
    meant(value, variant): bigint | undefined {
      const keepsValue = Number.isSafeInteger(value) || checksText(variant) && value !== "";
      const exact = keepsValue ? convertOrNaN(COERCIONS.bigint, value) : toNative(value, "bigint");
      return typeof exact === "bigint" ? exact : undefined;
    },
  },
  boolean: {
    convert: Boolean,
    meant(value, variant): boolean | undefined {
      const word = typeof value === "string" ? value.toLowerCase() : value;
      return BOOLEANS.get(word) ?? (checksText(variant) ? SWITCHES.get(word) : undefined);
    },
  },
  string: {
    convert: String,
    meant: (value) =>
      ["boolean", "bigint"].includes(typeof value) ||
        Math.abs(ifNumber(value) ?? NaN) <= Number.MAX_SAFE_INTEGER
        ? String(value)
        : undefined,
  },
  date: {
    convert: (value) => new Date(value as string).getTime(),
    meant(value, variant): number | undefined {
      if (typeof value === "number") {
        return Math.abs(value) >= LEAST_MILLISECONDS ? Math.trunc(value) : undefined;
      }
      const isClear = typeof value === "string" && (checksText(variant) || namesOneInstant(value));
      const date = isClear ? new Date(value) : toNative(value, "date");
      return date instanceof Date && !Number.isNaN(date.getTime()) ? date.getTime() : undefined;
    },
  },
};

/** Whether any alternative of a shape coerces. */
export function coerces({ variants }: Shape): boolean {
  return variants.some(({ keywords }) => keywords.coerces);
}

/** Returns the value to give a coercing schema so that it reads what the caller meant, or `LOSSY` if there is none. */
export function coerceExactly(value: unknown, { variants }: Shape): unknown {
  if (value === null && variants.some(({ keywords }) => keywords.triedFirst)) return value;
  // A union uses the first alternative that accepts the value, so a coercing alternative hides the later ones.
  for (const variant of variants) {
    const { coerces: type = "", native } = variant.keywords;
    const coercion = COERCIONS[type];
    // A pipe checks the type of its input before it converts.
    const isDirect = type === (native ?? variant.type?.replace("integer", "number"));
    if (!coercion || !isDirect && !matches(value, variant)) {
      if (matches(value, variant)) return value;
      continue;
    }
    if (type === "string" && typeof value === "string") return value;

    const text = typeof value === "string" ? value.trim() : value;
    const meant = coercion.meant(text, variant);
    if (meant !== undefined && isDirect) return typeof value === "string" && !native ? meant : text;
    const converted = convertOrNaN(coercion, value);
    if (converted === meant) return value;
    if (!Number.isNaN(converted)) return LOSSY;
  }
  return value;
}

/** An author who checks the text before it is converted has said which spellings are acceptable. */
function checksText(
  { type, keywords: { native, formatIsHint, format, pattern, enum: values } }: Variant,
): boolean {
  return type === "string" && !native && !formatIsHint && !!(format || pattern || values);
}

/** Whether text has a real date, a time and a zone, and its month can't be mistaken for its day. */
function namesOneInstant(text: string): boolean {
  const [day, named] = ISO_DAY.exec(text) ?? NAMED_DAY.exec(text) ?? [];
  if (!day || !TIME_AND_ZONE.test(text.slice(day.length))) return false;
  return named
    ? new Date(`${named} 00:00 GMT`).getUTCDate() === Number(/\d+/.exec(named))
    : toNative(day, "date") instanceof Date;
}

function convertOrNaN({ convert }: Coercion, value: unknown): unknown {
  try {
    return convert(value);
  } catch {
    return NaN;
  }
}

function ifNumber(value: unknown): number | undefined {
  return typeof value === "number" ? value : undefined;
}
