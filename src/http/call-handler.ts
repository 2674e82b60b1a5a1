import { type ErrorBody, toChatKitError } from "../core/contract/error.ts";
import type { AuthInfo, CallOptions, Kit } from "../core/contract/kit.ts";
import type { CallResult } from "../core/contract/wire.ts";
import { PRECONDITION_FAILED, statusOf } from "../host/status.ts";
import { type ConditionalCall, prepareCall } from "./call.ts";
import { etagOf } from "./versions.ts";

/** One call, as a web framework's route has it. */
export interface HttpCall extends Omit<CallOptions, "surface"> {
  /** The name to call. */
  capability: string;
  /** The parsed body. */
  args?: unknown;
  /** The caller's credentials. */
  auth?: AuthInfo;
  /** Whether a success is to be `{ envelope, text }`; see {@linkcode wantsWrap}. */
  wrap?: boolean;
  /** The `If-Match` header. A transition on a record with any other version is refused with 412. */
  ifMatch?: string | null;
}

/** What to send back. */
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

/** A kit as one function that any web framework can call. It never rejects. */
export function createHttpHandler(kit: Kit): (call: HttpCall) => Promise<HttpAnswer> {
  return async ({ capability, args, auth, wrap, ifMatch, ...options }) => {
    let call: ConditionalCall | undefined;
    try {
      call = prepareCall(kit, { capability, args, auth, ifMatch });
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
