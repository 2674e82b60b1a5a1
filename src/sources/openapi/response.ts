// Reads an API's response as a capability's result, or as its refusal.
import { parseJson } from "../../base/json.ts";
import { fieldsOf, valueAt } from "../../base/objects.ts";
import { redact, redactJson } from "../../base/redact.ts";
import { clip } from "../../base/text.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { Action, ErrorCode } from "../../contract/wire.ts";
import type { AttachmentInput } from "../../core/declare/declarations.ts";
import { MAX_ATTACHMENT_BYTES } from "../../core/results/attachments.ts";

/** What `execute` returns. */
export interface ApiResult {
  data: unknown;
  attachments?: AttachmentInput[];
  allowed_next_actions?: Action[];
}

/** The statuses by which an API says that it has done nothing. Any other 4xx becomes INVALID_INPUT. */
const CODES = new Map<number, ErrorCode>([
  [401, "UNAUTHENTICATED"],
  [402, "ENTITLEMENT"],
  [403, "FORBIDDEN"],
  [404, "NOT_FOUND"],
  [409, "CONFLICT"],
  [410, "NOT_FOUND"],
  [412, "CONFLICT"],
  [423, "CONFLICT"],
  [428, "CONFLICT"],
  [429, "RATE_LIMITED"],
]);

const MAX_ERROR_LENGTH = 4000;

/** A body of at most 5 MiB. Undefined for a larger one, whose rest is not read. */
export async function bytesOf(response: Response): Promise<Uint8Array | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    if ((size += chunk.length) > MAX_ATTACHMENT_BYTES) return undefined;
    chunks.push(chunk);
  }
  return new Uint8Array(await new Blob(chunks as BlobPart[]).arrayBuffer());
}

/** The result for a successful response. */
export function resultOf({ headers }: Response, bytes: Uint8Array): ApiResult {
  if (!bytes.length) return { data: headers.has("location") ? { location: headers.get("location") } : null };
  const [mimeType = "application/octet-stream"] =
    /^[\w.+-]+\/[\w.+-]+/.exec(headers.get("content-type") ?? "") ?? [];
  const isJson = /[/+]json$/i.test(mimeType);
  const text = isJson || /^text\/|[/+](xml|yaml|x-ndjson)$/i.test(mimeType) ? utf8(bytes) : undefined;
  if (text === undefined) return { data: null, attachments: [{ data: bytes, mimeType }] };
  const json = isJson ? parseExactly(text) : undefined;
  return { data: json === undefined ? text : json };
}

function utf8(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** Parses JSON, and keeps as text an integer that a number would round, such as a 64-bit id. */
function parseExactly(text: string): unknown {
  const json = parseJson(text);
  if (json === undefined || !/\d{16}/.test(text)) return json;
  // Escapes are matched apart from their strings, so that a long string can't exhaust the stack.
  let isInString = false;
  return JSON.parse(text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') isInString = !isInString;
    return !isInString && /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token))
      ? `"${token}"`
      : token;
  }));
}

/** The refusal for a 4xx, with the API's own message. An API may repeat the `secrets` that it was sent. */
export function refusalOf(
  response: Response,
  bytes: Uint8Array | undefined,
  secrets: string[],
): ChatKitError {
  const { status, headers } = response;
  // The response to a wrong key may quote part of the key, which `redact` would not find.
  const text = status === 401 ? "" : new TextDecoder().decode(bytes);
  const body = redactJson(parseExactly(text), secrets);
  const isPlainText = body === undefined && /^text\/plain/i.test(headers.get("content-type") ?? "");
  const message = isPlainText ? redact(text, secrets).trim() : messageIn(body);
  const code = CODES.get(status) ?? "INVALID_INPUT";
  const retry_after = headers.get("retry-after");
  return new ChatKitError(code, `The API returned ${status}${message && `: ${clip(message, 1000)}`}`, {
    details: {
      status,
      ...code === "INVALID_INPUT" && { issues: [] },
      ...retry_after && { retry_after },
      ...body !== undefined && text.length <= MAX_ERROR_LENGTH && { body },
    },
  });
}

/** Where APIs put the cause of an error. */
const MESSAGE_PATHS = ["message", "detail", "error.message", "error_description", "title", "error", "errors"];

/** Many chat apps show a model only the message, so it includes the API's list of `errors`. */
function messageIn(body: unknown): string {
  const asText = (value: unknown): string => typeof value === "string" ? value : JSON.stringify(value);
  const [first] = MESSAGE_PATHS.map((path) => valueAt(body, path.split("."))).filter(Boolean);
  return [...new Set([first ?? body, fieldsOf(body).errors])].flat().filter(Boolean).map(asText).join("; ");
}
