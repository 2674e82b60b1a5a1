// A schema that coerces takes nearly anything: `Number("")` is 0, `Boolean("false")` is true and `String(null)`
// is "null". So a value reaches such a schema only if the conversion gives what the caller meant.
import { toNative } from "./native.ts";
import { matches, numberIn } from "./repair.ts";
import type { Shape, Variant } from "./shape.ts";

/** What `coerceExactly` returns for a value that the schema would misread. */
export const LOSSY: unique symbol = Symbol("lossy");

/** A smaller number is more likely seconds, or a year, than milliseconds before March 1973. */
const LEAST_MILLISECONDS = 1e11;

const BOOLEANS = new Map<unknown, boolean>([
  ...[true, "true", 1, "1"].map((word) => [word, true] as const),
  ...[false, "false", 0, "0"].map((word) => [word, false] as const),
]);

interface Coercion {
  /** What the validator does. It gives NaN, or throws, where the validator would refuse. */
  convert(value: unknown): unknown;
  /** What the caller meant, or undefined if that is not clear. Text has been trimmed. */
  meant(value: unknown, variant: Variant): unknown;
}

const COERCIONS: Record<string, Coercion> = {
  number: {
    convert: Number,
    meant: (value) =>
      typeof value === "string" ? numberIn(value.replace(/^([+-]?)0+(?=\d)/, "$1")) : ifNumber(value),
  },
  bigint: {
    convert: (value) => BigInt(value as string),
    meant(value): bigint | undefined {
      const exact = Number.isSafeInteger(value) ? BigInt(value as number) : toNative(value, "bigint");
      return typeof exact === "bigint" ? exact : undefined;
    },
  },
  boolean: {
    convert: Boolean,
    meant: (value) => BOOLEANS.get(typeof value === "string" ? value.toLowerCase() : value),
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
    meant(value, { keywords: { native, format, pattern } }): number | undefined {
      if (typeof value === "number") {
        return Math.abs(value) >= LEAST_MILLISECONDS ? Math.trunc(value) : undefined;
      }
      // An author who checks the text before it is converted has said which spellings they take.
      const date = !native && (format || pattern) ? new Date(value as string) : toNative(value, "date");
      return date instanceof Date ? date.getTime() : undefined;
    },
  },
};

/** Whether any alternative of a shape coerces. */
export function coerces({ variants }: Shape): boolean {
  return variants.some(({ keywords }) => keywords.coerces);
}

/** The value to give a schema that coerces, so that it reads what was meant. Otherwise `LOSSY`. */
export function coerceExactly(value: unknown, { variants }: Shape): unknown {
  if (value === null && variants.some(({ keywords }) => keywords.triedFirst)) return value;
  // A union takes the first alternative that accepts, so one that coerces hides those after it.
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
    const converted = attempt(coercion, value);
    if (converted === meant) return value;
    if (!Number.isNaN(converted)) return LOSSY;
  }
  return value;
}

function attempt({ convert }: Coercion, value: unknown): unknown {
  try {
    return convert(value);
  } catch {
    return NaN;
  }
}

function ifNumber(value: unknown): number | undefined {
  return typeof value === "number" ? value : undefined;
}
