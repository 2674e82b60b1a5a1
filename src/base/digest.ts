import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { toJson } from "./json.ts";
import { isObject } from "./objects.ts";

/**
 * The SHA-256, in hex, of the parts as a JSON array with sorted keys. Banks and ledgers keep these
 * digests, so the bytes that are hashed must never change.
 */
export function digest(...parts: unknown[]): string {
  return bytesToHex(sha256(utf8ToBytes(canonical(toJson(parts)))));
}

function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (!isObject(value)) return JSON.stringify(value);
  return `{${Object.keys(value).sort().map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`)}}`;
}
