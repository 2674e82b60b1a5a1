// What a terminal acts on instead of showing: control characters, line separators and direction marks.
const CONTROL_CHARACTERS = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}\p{Cs}]/gu;

/** Escapes control characters, line breaks included. The escapes are JSON's, so compact JSON keeps its meaning. */
export function sanitize(text: unknown): string {
  return String(text).replace(
    CONTROL_CHARACTERS,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Escapes control characters, but keeps line breaks and tabs. */
export function sanitizeLines(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/[^\n\t]+/g, sanitize);
}

/** A value as one sanitized line of JSON. */
export function sanitizedJson(value: unknown): string {
  return sanitize(JSON.stringify(value));
}

/** Text as one word of a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
