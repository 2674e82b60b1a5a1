/** Shortens text to `limit` characters, never through the middle of one. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, Math.max(limit - 1, 0)).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** Adds a full stop to text that has none, so that another sentence can follow it. */
export function asSentence(text: string): string {
  return text.replace(/(?<![.!?])$/, ".");
}

/** A caller's text, quoted and short enough for a message. */
export function quote(text: string): string {
  return JSON.stringify(clip(text, 80));
}
