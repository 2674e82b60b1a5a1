import { ChatKitError } from "../../contract/error.ts";
import type { KnownErrorCode } from "../../contract/wire.ts";

/** The HTTP status of each error code. Any other code has the status 500. */
export const STATUS_BY_CODE: Readonly<Record<KnownErrorCode, number> & Partial<Record<string, number>>> = {
  INVALID_INPUT: 400,
  UNAUTHENTICATED: 401,
  ENTITLEMENT: 402,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  ILLEGAL_TRANSITION: 409,
  CONFLICT: 409,
  CONFIRMATION_REQUIRED: 428,
  RATE_LIMITED: 429,
  INTERNAL: 500,
  UNAVAILABLE: 503,
};

// HTTP has more specific statuses for a request that never reaches the pipeline.
const STATUS_BY_KIND = new Map([["http_method", 405], ["body_too_large", 413], ["body_media_type", 415]]);

/**
 * The status of a stale version that came in `If-Match`. A stale `if_version` argument has the status 409.
 */
export const PRECONDITION_FAILED = 412;

/** The HTTP status of an error. */
export function statusOf({ code, kind = "" }: ChatKitError): number {
  return STATUS_BY_KIND.get(kind) ?? (Object.hasOwn(STATUS_BY_CODE, code) ? STATUS_BY_CODE[code]! : 500);
}

/** The refusal of a method that a path does not support. */
export function wrongMethod(allow: string[]): ChatKitError {
  return new ChatKitError("INVALID_INPUT", `Use ${allow.join(" or ")} here`, {
    kind: "http_method",
    details: { allow, issues: [] },
  });
}
