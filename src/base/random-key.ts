/** 128 random bits in hex. `randomUUID` is missing from pages that are not served securely. */
export function randomKey(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Whether a value has the form that `randomKey` gives. */
export function isRandomKey(value: unknown): value is string {
  return typeof value === "string" && /^[\da-f]{32}$/.test(value);
}
