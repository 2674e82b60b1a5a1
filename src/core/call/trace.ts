import { ChatKitError } from "../../contract/error.ts";
import type { ErrorSite, KitHooks, Step } from "./kit-options.ts";
import type { Applied } from "./call.ts";
import { detached } from "./hooks.ts";

/** The facts about a call that `onError` and `onCall` are given. No rule of the pipeline depends on them. */
export class Trace {
  /** The name that was called, if this is a call. */
  readonly capability: string | undefined;
  /** The id of the call that this one is part of. */
  readonly parentId: string | undefined;
  /** Where a throw would be reported from. */
  step: Step = "principal";
  principal: unknown;
  resource: string | undefined;
  recordId: string | undefined;
  replayed = false;
  /** Whether `onCall` is skipped, as for a timer that finds nothing to do. */
  isSilent = false;
  /** The record of a timer. No caller is there to report which record failed. */
  timer: ErrorSite["timer"];
  readonly #hooks: KitHooks;
  #callId: string | undefined;

  constructor(hooks: KitHooks, capability?: string, parentId?: string) {
    this.parentId = parentId;
    this.#hooks = hooks;
    this.capability = capability;
  }

  /** Unique to the call. It is made when it is first needed, since most calls never show it. */
  get callId(): string {
    return this.#callId ??= crypto.randomUUID();
  }

  /** Reports an error to `onError`. If `onError` throws, the call is not affected. */
  report(error: unknown, step: Step = this.step): void {
    const { onError } = this.#hooks;
    const { capability, timer } = this;
    const where = { step, ...capability && { capability }, errorId: this.callId, ...timer && { timer } };
    const log = (thrown: unknown): void => console.error(`chat-kit: ${JSON.stringify(where)}`, thrown);
    if (onError) detached(() => onError(error, where), (failure) => [error, failure].forEach(log));
    else log(error);
  }
}

const MESSAGES = {
  applied: "The change was made, but its result could not be shown. Do not repeat it.",
  unknown:
    "The change may or may not have been made. Repeat the call with its idempotency key, or read the record.",
};

/** The error that the caller gets for a throw. Only a ChatKitError is passed on, and only if no write was made. */
export function refusalFor(trace: Trace, thrown: unknown, applied?: Applied): ChatKitError {
  if (ChatKitError.is(thrown) && !applied) return thrown;
  trace.report(thrown);
  const details = { error_id: trace.callId, ...applied && { outcome: applied.outcome } };
  const message = applied ? MESSAGES[applied.outcome] : "Internal error";
  return new ChatKitError("INTERNAL", message, { details });
}
