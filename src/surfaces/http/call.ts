import type { ChatKitError } from "../../contract/error.ts";
import type { AuthInfo, CallOptions, Kit } from "../../contract/kit.ts";
import type { CallResult } from "../../contract/wire.ts";
import { allowedVersions, callWithVersions, isStaleVersion } from "./versions.ts";

/** What an HTTP request asks of a kit. */
export interface CallRequest {
  capability: string;
  args: unknown;
  auth: AuthInfo | undefined;
  ifMatch: string | null | undefined;
}

/** A call with the condition that its `If-Match` header sets. */
export interface ConditionalCall {
  run(options: CallOptions): Promise<CallResult>;
  /** Whether an error means that the header's condition failed, so that the status is 412. */
  failedPrecondition(error: unknown): error is ChatKitError;
}

/** Prepares a call for the HTTP API and for `createHttpHandler`. Throws if `If-Match` can't be read. */
export function prepareCall(kit: Kit, { capability, args, auth, ifMatch }: CallRequest): ConditionalCall {
  const versions = allowedVersions(ifMatch, args, kit.get(capability));
  return {
    run(options): Promise<CallResult> {
      const callWith = (sent: unknown): Promise<CallResult> => kit.call(capability, sent, auth, options);
      return versions ? callWithVersions(versions, args, callWith) : callWith(args);
    },
    failedPrecondition: (error): error is ChatKitError => !!versions && isStaleVersion(error),
  };
}
