// What a terminal would obey rather than show: controls, line separators, and marks that turn text around.
const OBEYED = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}\p{Cs}]/gu;

/** Text as one line that a terminal only shows. The escapes are JSON's, so compact JSON keeps its meaning. */
export function harmless(text: unknown): string {
  return String(text).replace(OBEYED, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The same for text whose lines and tabs are to stay. */
export function harmlessLines(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/[^\n\t]+/g, harmless);
}

/** A value as one harmless line of JSON. */
export function harmlessJson(value: unknown): string {
  return harmless(JSON.stringify(value));
}

/** Text as one word of a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
