import { ChatKitError } from "../contract/error.ts";
import type { ErrorSite, KitHooks, Step } from "../kit-options.ts";
import type { Applied } from "./call.ts";
import { detached } from "./hooks.ts";

/** What `onError` and `onCall` are told of a call. The pipeline only writes here: no rule depends on it. */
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
  /** Whether `onCall` is not to hear of it, as for a timer that finds nothing to do. */
  isSilent = false;
  /** For a timer, which has no caller who could say what it was for. */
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

  /** Tells `onError`, which can't fail the call in its turn. */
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

/** What the caller is told of a throw. Only a ChatKitError reaches them, and only if no write was made. */
export function refusalFor(trace: Trace, thrown: unknown, applied?: Applied): ChatKitError {
  if (ChatKitError.is(thrown) && !applied) return thrown;
  trace.report(thrown);
  const details = { error_id: trace.callId, ...applied && { outcome: applied.outcome } };
  const message = applied ? MESSAGES[applied.outcome] : "Internal error";
  return new ChatKitError("INTERNAL", message, { details });
}
