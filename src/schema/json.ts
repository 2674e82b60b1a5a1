/** A JSON Schema, draft 2020-12. */
export interface JsonSchema {
  /** The kind of value. */
  type?: string | readonly string[];
  /** A short label. */
  title?: string;
  /** What the value means. */
  description?: string;
  /** The kind of string, such as `date-time`. */
  format?: string;
  /** The only values allowed. */
  enum?: readonly unknown[];
  /** An object's fields. */
  properties?: Record<string, JsonSchema>;
  /** The fields that must be present. */
  required?: readonly string[];
  /** An array's items. */
  items?: JsonSchema | boolean;
  /** Alternatives, of which one must match. */
  anyOf?: readonly JsonSchema[];
  /** Any other keyword. */
  [keyword: string]: unknown;
}

/** The JSON form of a type: a Date or a BigInt is a string. */
export type JsonOf<T> = unknown extends T ? unknown
  : T extends string | number | boolean | null | undefined ? T
  : T extends bigint ? string
  : T extends { toJSON(): infer Json } ? Json
  : { [Key in keyof T]: JsonOf<T[Key]> };

/** How deep arguments may nest. */
export const MAX_DEPTH = 64;

// Far past any real result, and short of the stack's limit: a cycle ends here.
const MAX_RESULT_DEPTH = 256;

/** Whether a value is an object with fields: not null, and not an array. */
export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The JSON type of a value. */
export function typeOf(value: unknown): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

/** Whether a value says nothing: null, undefined, or text that is only white space. */
export function isBlank(value: unknown): boolean {
  return value == null || typeof value === "string" && !value.trim();
}

/** What stands at a path inside a value, if anything. */
export function valueAt(root: unknown, path: readonly (string | number)[]): unknown {
  return path.reduce<unknown>(
    (value, key) =>
      typeof value === "object" && value && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined,
    root,
  );
}

/** The value that `text` spells as JSON, or undefined. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * Copies a value as plain JSON, with a BigInt as its digits. Throws on a cycle and, where `exact`, on a
 * number that JSON would turn into null.
 */
export function toJson(value: unknown, exact = false, depth = 0): unknown {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number") {
    if (Number.isFinite(value)) return value + 0; // -0 becomes 0, as it does on the wire
    if (exact) throw new TypeError(`Cannot write ${value} as JSON`);
    return null;
  }
  if (typeof value !== "object") return undefined;
  if (depth > MAX_RESULT_DEPTH) throw new TypeError("Cannot write the value as JSON: it has a cycle");
  if (Array.isArray(value)) return [...value].map((item) => toJson(item, exact, depth + 1) ?? null);

  const source = value as Record<string, unknown>;
  if (typeof source.toJSON === "function") return toJson(source.toJSON(), exact, depth + 1);
  const copy: Record<string, unknown> = {};
  for (const key of Object.keys(source)) {
    const field = toJson(source[key], exact, depth + 1);
    if (field !== undefined && key !== "__proto__") copy[key] = field;
  }
  return copy;
}

/** Copies the named fields that have a value. */
export function pick<T extends object, Key extends keyof T>(source: T, keys: readonly Key[]): Pick<T, Key> {
  const picked = {} as Pick<T, Key>;
  for (const key of keys) if (source[key] !== undefined) picked[key] = source[key];
  return picked;
}

/** Shortens text to `limit` characters, never through the middle of one. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, Math.max(limit - 1, 0)).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** A caller's text, quoted and short enough for a message. */
export function quote(text: string): string {
  return JSON.stringify(clip(text, 80));
}
