import { Buffer } from "node:buffer";
import { compressionOf, notUtf8 } from "./body.ts";
import type { Incoming } from "./exchange.ts";

const REPLACEMENT_CHARACTER = "\uFFFD";

/**
 * Refuses a body in which an earlier parser has replaced bytes that were not UTF-8. A caller may also send
 * U+FFFD on purpose, so the proof is the length: the character takes three bytes, where the bad byte took one.
 */
export function checkEarlierDecoding(incoming: Incoming, body: unknown): void {
  const sentBytes = Number(incoming.header("content-length"));
  const hasOtherCharset = /charset=(?!"?utf-?8)/i.test(incoming.header("content-type") ?? "");
  if (!sentBytes || hasOtherCharset || compressionOf(incoming)) return;
  const text = typeof body === "string" ? body : shortestJson(body);
  if (text.includes(REPLACEMENT_CHARACTER) && Buffer.byteLength(text) > sentBytes) throw notUtf8();
}

/** Writes a value as JSON that can't be longer than the text that it was parsed from. */
function shortestJson(parsed: unknown): string {
  try {
    // A number may have been sent in a shorter form, such as 1e9.
    return JSON.stringify(parsed, (_key, value) => typeof value === "number" ? 0 : value) ?? "";
  } catch {
    return ""; // The pipeline refuses what nests too deep to be written.
  }
}
