import { type ErrorBody, toChatKitError } from "../core/contract/error.ts";
import type { AuthInfo, CallOptions, Kit } from "../core/contract/kit.ts";
import type { CallResult } from "../core/contract/wire.ts";
import { statusOf } from "../host/status.ts";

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
}

/** What to send back. */
export interface HttpAnswer {
  /** The HTTP status. */
  status: number;
  /** The body, to be sent as JSON. */
  body: CallResult | { envelope: CallResult; text: string } | ErrorBody;
  /** The text for a model, on success. */
  text?: string;
}

/** A kit as one function that any web framework can call. It never rejects. */
export function createHttpHandler(kit: Kit): (call: HttpCall) => Promise<HttpAnswer> {
  return async ({ capability, args, auth, wrap, ...options }) => {
    try {
      const envelope = await kit.call(capability, args, auth, { ...options, surface: "http" });
      const text = kit.describe(capability, envelope);
      return { status: 200, body: wrap ? { envelope, text } : envelope, text };
    } catch (thrown) {
      const error = toChatKitError(thrown);
      return { status: statusOf(error), body: error.toJSON() };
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
