import { isPromise } from "../../base/awaitable.ts";
import { ChatKitError, logHiddenError } from "../../contract/error.ts";
import type { ErrorBody } from "../../contract/wire.ts";
import type { ErrorSite, KitHooks, Step } from "./kit-options.ts";
import { detached } from "./hooks.ts";

/** The facts about a call that `onError` and `onCall` are given. No rule of the pipeline depends on them. */
export class Trace {
  /** The name that was called, if this is a call. */
  readonly capability: string | undefined;
  /** The id of the call that this one is part of. */
  readonly parentId: string | undefined;
  principal: unknown;
  /** The bearer token of the call that came from a surface, so that it can be kept out of what is shown. */
  token: string | undefined;
  resource: string | undefined;
  recordId: string | undefined;
  replayed = false;
  /** Whether `onCall` is skipped, as for a timer that finds nothing to do. */
  isSilent = false;
  /** The record of a timer. No caller is there to report which record failed. */
  timer: ErrorSite["timer"];
  /** The subscriber whose delivery this is. */
  subscriber: string | undefined;
  readonly #hooks: KitHooks;
  #callId: string | undefined;
  /** The latest throw, and the innermost step that it passed through. */
  #thrown: { error: unknown; step: Step } | undefined;

  constructor(hooks: KitHooks, capability?: string, parent?: Trace) {
    this.parentId = parent?.callId;
    this.token = parent?.token;
    this.#hooks = hooks;
    this.capability = capability;
  }

  /** Unique to the call. It is made when it is first needed, since most calls never show it. */
  get callId(): string {
    return this.#callId ??= crypto.randomUUID();
  }

  /** Runs one step of the call. If it throws, a report of that error names this step. */
  during<T>(step: Step, work: () => T): T {
    try {
      const result = work();
      if (!isPromise(result)) return result;
      return Promise.resolve(result).catch((error) => Promise.reject(this.blame(step, error))) as T;
    } catch (error) {
      throw this.blame(step, error);
    }
  }

  /** Notes the step that an error comes from, unless a step inside that one has thrown it. Returns the error. */
  blame<Thrown>(step: Step, error: Thrown): Thrown {
    if (!this.#thrown || this.#thrown.error !== error) this.#thrown = { error, step };
    return error;
  }

  /** Reports an error to `onError`, from the step that threw it, or else from `otherwise`. It never throws. */
  report(error: unknown, otherwise: Step): void {
    const step = this.#thrown && this.#thrown.error === error ? this.#thrown.step : otherwise;
    const { onError } = this.#hooks;
    const { capability, timer, subscriber } = this;
    const where = {
      step,
      ...capability && { capability },
      errorId: this.callId,
      ...timer && { timer },
      ...subscriber && { subscriber },
    };
    const log = (thrown: unknown): void => logHiddenError(thrown, where);
    if (onError) detached(() => onError(error, where), (failure) => [error, failure].forEach(log));
    else log(error);
  }
}

const MESSAGES = {
  applied: "The change was made, but its result could not be shown. Do not repeat it.",
  unknown:
    "The change may or may not have been made. Repeat the call with its idempotency key, or read the record.",
};

/** The error that the caller gets for a throw that changed nothing. Only a ChatKitError is passed on. */
export function refusalFor(trace: Trace, thrown: unknown, step: Step): ChatKitError {
  if (ChatKitError.is(thrown)) return thrown;
  trace.report(thrown, step);
  return new ChatKitError("INTERNAL", "Internal error", { details: { error_id: trace.callId } });
}

/** The error that the caller gets for any throw after a write was made, or may have been. */
export function errorAfterWrite({ callId }: Trace, outcome: "applied" | "unknown"): ErrorBody {
  return { error: { code: "INTERNAL", message: MESSAGES[outcome], details: { error_id: callId, outcome } } };
}
