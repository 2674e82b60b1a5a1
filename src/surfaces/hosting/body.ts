import { mediaType } from "../../base/media-types.ts";
import { quote } from "../../base/text.ts";
import { ChatKitError } from "../../contract/error.ts";
import { takesFiles } from "../../contract/files.ts";
import type { Kit } from "../../contract/kit.ts";
import type { KnownErrorKind } from "../../contract/wire.ts";
import { sizeInWords } from "../../schema/file-form.ts";
import { MAX_DEPTH, TOO_DEEP } from "../../schema/walk.ts";
import { type Incoming } from "./exchange.ts";
import { foreignOrigin } from "./origins.ts";

/** The largest body, or stdio message, that a server reads, unless its kit takes files. */
export const MAX_BODY_BYTES = 4 * 1024 * 1024;

/** This has room for a call's files as base64. */
export const MAX_UPLOAD_BYTES = 36 * 1024 * 1024;

/** The largest body, or stdio message, that a server of this kit reads. */
export function maxBodyBytesOf(kit: Kit): number {
  return kit.list().some((info) => takesFiles(info.input_schema)) ? MAX_UPLOAD_BYTES : MAX_BODY_BYTES;
}

// A batch, a message and its params wrap MCP arguments. The pipeline applies the exact limit.
const MAX_BODY_DEPTH = MAX_DEPTH + 3;

function refusal(kind: KnownErrorKind, message: string): ChatKitError {
  return new ChatKitError("INVALID_INPUT", message, { kind, details: { issues: [{ path: "", message }] } });
}

/** The refusal of a body that is past a limit. */
export function tooLarge(limit: number | string): ChatKitError {
  return refusal(
    "body_too_large",
    `The message is larger than ${typeof limit === "number" ? sizeInWords(limit) : limit}`,
  );
}

/** The refusal of a body that can't be parsed. */
export function notJson(message = "The message is not valid JSON"): ChatKitError {
  return refusal("body_not_json", message);
}

/** The refusal of a body that is not plain JSON by its headers. */
export function wrongType(): ChatKitError {
  return refusal("body_media_type", "Send the body as JSON in UTF-8, with Content-Type: application/json");
}

/** The refusal of a body that is still compressed. */
export function compressed(encoding: string): ChatKitError {
  const message = `Cannot read a body with Content-Encoding ${quote(encoding)}: send it without compression`;
  return refusal("body_media_type", message);
}

/** The compression that a request declares, if any. */
export function compressionOf(incoming: Incoming): string | undefined {
  const encoding = incoming.header("content-encoding");
  return encoding && encoding.toLowerCase() !== "identity" ? encoding : undefined;
}

const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** A message's text, without a byte order mark. Throws unless the bytes are UTF-8. */
export function decodeUtf8(bytes: Uint8Array): string {
  try {
    return UTF8.decode(bytes);
  } catch {
    throw notJson("The message is not valid UTF-8: send JSON in UTF-8, without compression");
  }
}

/** Reads a request's body, unless it is past the limit. */
export async function readBody(incoming: Incoming, maxBytes: number): ReturnType<Incoming["body"]> {
  if (Number(incoming.header("content-length")) > maxBytes) throw tooLarge(maxBytes);
  try {
    return await incoming.body(maxBytes);
  } catch (error) {
    throw ChatKitError.is(error) ? error : notJson("The body could not be read to its end");
  }
}

/** Reads a request's JSON. An empty body is undefined. */
export async function readJson(incoming: Incoming, maxBytes: number): Promise<unknown> {
  if (!claimsJson(incoming)) throw wrongType();
  const body = await readBody(incoming, maxBytes);
  if (typeof body === "string") return parseMessage(body);
  if ("parsed" in body) return body.parsed;
  try {
    return parseMessage(decodeUtf8(body));
  } catch (error) {
    // The header alone is no reason to refuse, since a gateway may inflate a body and leave the header on it.
    const encoding = compressionOf(incoming);
    throw encoding ? compressed(encoding) : error;
  }
}

/** Another site's page can post with cookies, using a form's type or none. JSON needs a CORS preflight. */
function claimsJson(incoming: Incoming): boolean {
  const type = incoming.header("content-type");
  if (type === null) return incoming.method !== "POST" || foreignOrigin(incoming) === undefined;
  return type === "application/json" || /^application\/([\w.-]+\+)?json$/.test(mediaType(type));
}

/** Parses a message, unless it is broken or nests too deep. A blank one is undefined. */
export function parseMessage(text: string): unknown {
  if (nestsTooDeep(text)) {
    throw refusal("body_too_deep", TOO_DEEP.message);
  }
  try {
    return text.trim() ? JSON.parse(text) : undefined;
  } catch {
    throw notJson();
  }
}

/**
 * Runs before `JSON.parse`, because two million brackets are slow to parse and would overflow the stack
 * later.
 */
function nestsTooDeep(text: string): boolean {
  if (count(text, "{") + count(text, "[") <= MAX_BODY_DEPTH) return false;
  let depth = 0;
  let quoted = false;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') quoted = !quoted;
    else if (quoted) index += Number(character === "\\");
    else if (character === "]" || character === "}") depth--;
    else if ((character === "[" || character === "{") && ++depth > MAX_BODY_DEPTH) return true;
  }
  return false;
}

/**
 * Counts a bracket, and stops just past the limit. Most messages have too few brackets to need a full scan.
 */
function count(text: string, bracket: string): number {
  let found = 0;
  for (let at = text.indexOf(bracket); at >= 0 && found <= MAX_BODY_DEPTH; found++) {
    at = text.indexOf(bracket, at + 1);
  }
  return found;
}
