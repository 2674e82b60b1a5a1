import { isObject } from "./objects.ts";

/** A shorter word, such as "Bearer", is not a secret, and hiding it would garble the message. */
const SHORTEST_SECRET = 7;

/** Replaces each secret in a text with `***`. `sent` holds the values of the headers that a server may repeat. */
export function redact(text: string, sent: string[]): string {
  const words = sent.flatMap((value) => value.split(/[\s,;]+/));
  // A server may repeat a cookie whole, or only its value.
  return [...words, ...words.flatMap((word) => word.split("="))]
    .filter(({ length }) => length >= SHORTEST_SECRET)
    .reduce((redacted, secret) => redacted.replaceAll(secret, "***"), text);
}

/** Redacts parsed JSON. In the text of JSON a secret may be escaped, and `***` in a number would break it. */
export function redactJson(value: unknown, sent: string[]): unknown {
  if (Array.isArray(value)) return value.map((item) => redactJson(item, sent));
  if (isObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, field]) => [redact(key, sent), redactJson(field, sent)]),
    );
  }
  if (typeof value !== "string" && typeof value !== "number") return value;
  const redacted = redact(String(value), sent);
  return redacted === String(value) ? value : redacted;
}
