import { mediaType } from "../../base/media-types.ts";
import type { AuthInfo } from "../../contract/kit.ts";

/** A request, from a fetch handler or from Node, with only the parts that the servers read. */
export interface Incoming {
  method: string;
  /** The path and the query, from where the server is mounted. */
  path: string;
  query: string;
  /** Aborts when the caller has gone. */
  readonly signal: AbortSignal;
  /** What the platform passed beside the request: Express's `req`, a Worker's `env`, Bun's server. */
  platform: unknown;
  /** The caller, where middleware in front of the server has verified them. */
  readonly verified?: AuthInfo;
  /** A header, by its name in lower case. */
  header(name: string): string | null;
  /** The body's bytes, or what a parser that ran earlier made of them. Rejects with `tooLarge()` past the limit. */
  body(maxBytes: number): Promise<Uint8Array | string | { parsed: unknown }>;
  /** Whether a parser that ran earlier has read the body. */
  readonly isParsed?: boolean;
  /** The request as the user's hooks receive it. On Node it has to be built, so call this only for a hook. */
  request(): Request;
  /** Keeps a Worker running until the work has ended. */
  waitUntil?(work: Promise<unknown>): void;
}

/** A response. */
export interface Reply {
  status: number;
  headers: Record<string, string>;
  /** The `Set-Cookie` headers, which can't be joined into one. */
  cookies?: string[];
  /** A list of chunks is sent in order, which saves copying a large chunk that many replies share. */
  body: string | Uint8Array<ArrayBuffer> | Uint8Array[] | ReadableStream<Uint8Array> | null;
}

/** A value as a JSON reply. */
export function jsonReply(status: number, value: unknown): Reply {
  return { status, headers: jsonHeaders(), body: JSON.stringify(value) };
}

/** A successful reply whose JSON is already encoded, in chunks. */
export function encodedJsonReply(chunks: Uint8Array[]): Reply {
  const headers = jsonHeaders();
  headers["content-length"] = String(chunks.reduce((length, chunk) => length + chunk.length, 0));
  return { status: 200, headers, body: chunks };
}

/** A reply is for one caller only, so no cache may keep it. */
function jsonHeaders(): Reply["headers"] {
  return { "content-type": "application/json", "cache-control": "no-store" };
}

/** Converts a Response to a reply. */
export async function replyOf(response: Response): Promise<Reply> {
  const { "set-cookie": _, ...headers } = Object.fromEntries(response.headers);
  // Bun adds a charset to the type of `Response.json`.
  const isJson = mediaType(headers["content-type"] ?? "") === "application/json";
  const body = isJson && response.body ? await response.text() : response.body;
  return { status: response.status, headers, cookies: response.headers.getSetCookie(), body };
}

/** A target's path and query, without the `?`. */
export function splitTarget(target: string): { path: string; query: string } {
  const mark = target.indexOf("?");
  return mark < 0
    ? { path: target, query: "" }
    : { path: target.slice(0, mark), query: target.slice(mark + 1) };
}

/** The key in an `Idempotency-Key` header, whose draft standard puts it in quotes. */
export function idempotencyKeyOf(incoming: Incoming): string | undefined {
  return incoming.header("idempotency-key")?.replace(/^"(.*)"$/, "$1");
}
