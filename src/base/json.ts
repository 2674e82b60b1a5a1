/** A file as JSON. Its type is taken from its name, unless it is given. */
export type JsonFile = { name: string; mime_type?: string } & ({ base64: string } | { text: string });

/** The JSON form of a type: a Date or a BigInt is a string, and a File is a `JsonFile`. */
export type JsonOf<T> = unknown extends T ? unknown
  : T extends string | number | boolean | null | undefined ? T
  : T extends bigint ? string
  : T extends { arrayBuffer(): unknown } ? JsonFile
  : T extends { toJSON(): infer Json } ? Json
  : { [Key in keyof T]: JsonOf<T[Key]> };

// Far past any real result, and short of the stack's limit: a cycle ends here.
const MAX_RESULT_DEPTH = 256;

/** The JSON type of a value. */
export function typeOf(value: unknown): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

/** Whether a value says nothing: null, undefined, or text that is only white space. */
export function isBlank(value: unknown): boolean {
  return value == null || typeof value === "string" && !value.trim();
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
