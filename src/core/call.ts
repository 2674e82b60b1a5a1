import { ChatKitError } from "./contract/error.ts";
import type { AuthInfo, CallOptions } from "./contract/kit.ts";
import type { Current } from "./declare/declarations.ts";
import type { Operation } from "./declare/operation.ts";
import type { EntitlementCall, KitHooks, Step } from "./kit-options.ts";
import type { Hold, LedgerQueue } from "./once/ledger-queue.ts";

/** A kit, from the inside. */
export interface Runtime {
  hooks: KitHooks;
  operations: Map<string, Operation>;
  queue: LedgerQueue;
}

/** What one call knows. Each step of the pipeline fills in its part, in this order. */
export class Call {
  /** Where a throw would be reported from. */
  step: Step = "principal";
  principal: unknown;
  operation!: Operation;

  /** The record's id: as it was sent, and once loaded as the store spells it. */
  id?: string;
  /** What `execute` is given. */
  input: unknown;
  /** The input as it was sent, after repair. Digests and repeats of the call are made of this. */
  args!: Record<string, unknown>;
  /** The paths of the undeclared arguments that were dropped. */
  ignored!: string[];
  /** The kit's own arguments that were sent, as text. */
  own!: { id?: string; if_version?: string; idempotency_key?: string; confirm_token?: string };
  idempotencyKey?: string;
  /** Whether that key is one that a card added by itself. */
  hasAutoKey = false;
  /** What tells this call from another under the same key. */
  fingerprint?: string;

  /** When to stop waiting for the key and the lock. */
  deadline?: number;
  key?: Hold;
  lock?: Hold;
  /** The effect key of the first attempt under the idempotency key, where one is stored. */
  effectKey?: string;
  current?: Current;
  grant?: { call: EntitlementCall; view: unknown };
  /** Behind `execute`'s signal, once it has asked for one. */
  controller?: AbortController;
  /** Parts that signal from the caller's. */
  stopForwarding?: () => void;
  /** Whether `execute` has returned or thrown. */
  executed = false;
  /** Whether a write's `execute` has returned. */
  applied = false;
  replayed = false;

  readonly runtime: Runtime;
  readonly name: string;
  readonly auth: AuthInfo | undefined;
  readonly options: CallOptions;
  #callId?: string;

  constructor(runtime: Runtime, name: string, auth?: AuthInfo, options: CallOptions = {}) {
    this.runtime = runtime;
    this.name = name;
    this.auth = auth;
    this.options = options;
  }

  get callId(): string {
    return this.#callId ??= crypto.randomUUID();
  }

  /** Tells `onError`, which can't fail the call in its turn. */
  report(error: unknown, step: Step = this.step): void {
    const { onError } = this.runtime.hooks;
    const where = { step, ...this.name && { capability: this.name }, errorId: this.callId };
    const log = (thrown: unknown): void => console.error(`chat-kit: ${JSON.stringify(where)}`, thrown);
    if (onError) detached(() => onError(error, where), (failure) => [error, failure].forEach(log));
    else log(error);
  }

  /** What the caller is told of a throw. Only a ChatKitError speaks for itself. */
  refusalFor(thrown: unknown): ChatKitError {
    if (ChatKitError.is(thrown) && !this.applied) return thrown;
    this.report(thrown);
    const details = { error_id: this.callId, ...this.applied && { outcome: "applied" } };
    const message = this.applied
      ? "The change was made, but its result could not be shown. Do not repeat it."
      : "Internal error";
    return new ChatKitError("INTERNAL", message, { details });
  }
}

/** Runs a hook that nobody waits for. */
export function detached(hook: () => unknown, onFailure: (error: unknown) => void): void {
  try {
    const result = hook();
    if (result instanceof Promise) result.catch(onFailure);
  } catch (error) {
    onFailure(error);
  }
}

/** The answer of a hook that must be synchronous. A promise is truthy, and would allow everything. */
export function synchronous<T>(hook: string, answer: T): T {
  if (!(answer instanceof Promise)) return answer;
  answer.catch(() => {});
  throw new TypeError(`\`${hook}\` returned a promise, and must be synchronous`);
}
