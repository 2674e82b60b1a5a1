import { toChatKitError } from "../../contract/error.ts";
import type { AuthInfo, CallOptions, Kit } from "../../contract/kit.ts";
import { startMemoryWorker } from "../../contract/memory-worker.ts";
import { servedAuthFor } from "../../contract/served-auth.ts";
import type { CallResult, ErrorBody } from "../../contract/wire.ts";
import { PRECONDITION_FAILED, statusOf } from "../hosting/status.ts";
import { type ConditionalCall, prepareCall } from "./call.ts";
import { etagOf } from "./versions.ts";

/** One call, as your route has read it from a request. */
export interface HttpCall extends Omit<CallOptions, "surface"> {
  /** The name to call. */
  capability: string;
  /** The parsed body. */
  args?: unknown;
  /** The caller's credentials. */
  auth?: AuthInfo;
  /** Whether the body of a success is `{ envelope, text }`. See {@linkcode wantsWrap}. */
  wrap?: boolean;
  /** The `If-Match` header. A transition on a record with any other version, or with none, is refused with 412. */
  ifMatch?: string | null;
}

/** The response that your route should send. */
export interface HttpAnswer {
  /** The HTTP status. */
  status: number;
  /** The body, to be sent as JSON. */
  body: CallResult | { envelope: CallResult; text: string } | ErrorBody;
  /** The text for a model, on success. */
  text?: string;
  /** The `ETag` header, on a success that has a version. */
  etag?: string;
}

/**
 * Creates a function that runs one call and returns its HTTP status and body, for a route in any web
 * framework. The function never rejects. It sees no request, so the framework must check Host, Origin and the
 * body.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { createHttpHandler } from "@afford/chat-kit/http";
 * declare const kit: Kit;
 * declare const token: string;
 *
 * const handle = createHttpHandler(kit);
 * const { status, body } = await handle({ capability: "invoice_get", args: { id: "i1" }, auth: { token } });
 * ```
 */
export function createHttpHandler(kit: Kit): (call: HttpCall) => Promise<HttpAnswer> {
  const servedAuth = servedAuthFor(kit);
  startMemoryWorker(kit);
  return async ({ capability, args, auth, wrap, ifMatch, ...options }) => {
    let call: ConditionalCall | undefined;
    try {
      call = prepareCall(kit, { capability, args, auth: servedAuth(auth), ifMatch });
      const envelope = await call.run({ ...options, surface: "http" });
      const text = kit.describe(capability, envelope);
      const etag = etagOf(envelope);
      return { status: 200, body: wrap ? { envelope, text } : envelope, text, ...etag && { etag } };
    } catch (thrown) {
      const error = toChatKitError(thrown);
      const status = call?.failedPrecondition(thrown) ? PRECONDITION_FAILED : statusOf(error);
      return { status, body: error.toJSON() };
    }
  };
}

/** Whether a request has `x-kit-wrap: 1`, with which a remote kit asks for the text beside the envelope. */
export function wantsWrap(
  headers: Pick<Headers, "get"> | Record<string, string | string[] | undefined>,
): boolean {
  if (typeof headers.get === "function") return headers.get("x-kit-wrap") === "1";
  return Object.entries(headers).some(([name, value]) =>
    name.toLowerCase() === "x-kit-wrap" && String(value) === "1"
  );
}
