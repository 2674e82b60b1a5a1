// Never assign a function literal straight to a property here. V8 allocates such a function in its old generation,
// where it keeps the whole call alive until a full collection.
import type { Call, Loaded, Write } from "../call/call.ts";
import { type Holds, leaseLost } from "../call/holds.ts";
import { createLog, type Log } from "../call/log.ts";
import type { CallResult, Progress } from "../../contract/wire.ts";
import type { Current } from "../declare/contexts.ts";
import { InnerCalls, type RunInner } from "./inner-calls.ts";
import { progressFor } from "./progress.ts";

/** What the earlier steps have found, for `execute`. */
export interface Work {
  readonly record: Loaded | undefined;
  readonly write?: Write;
  /** The envelope's `entitlement`. */
  readonly entitlementView?: unknown;
  /** This is a function because a digest is slow, and most calls never read it. */
  effectKey(): string;
  readonly runInner: RunInner;
}

/** One run of `execute`. */
export class Execution {
  readonly call: Call;
  hasEnded = false;
  /** Its inner calls, once it has made one. */
  inner: InnerCalls | undefined;
  readonly #work: Work;
  readonly #holds: Holds | undefined;
  #effectKey: string | undefined;
  #controller: AbortController | undefined;
  #log: Log | undefined;
  #stopForwarding: (() => void) | undefined;

  constructor(call: Call, work: Work) {
    this.call = call;
    this.#work = work;
    this.#holds = work.write?.holds;
  }

  get record(): Loaded | undefined {
    return this.#work.record;
  }

  effectKey(): string {
    return this.#effectKey ??= this.#work.effectKey();
  }

  /**
   * This is not the caller's own signal. Servers also abort that one after a success, which would stop
   * background work.
   */
  signal(): AbortSignal {
    const controller = this.#controller ??= this.#createController();
    if (!this.hasEnded && this.#holds?.areHeld() === false) controller.abort(leaseLost());
    return controller.signal;
  }

  log(): Log {
    const { runtime, operation, trace } = this.call;
    return this.#log ??= createLog(
      runtime.hooks.logger,
      { callId: trace.callId, capability: operation.info.name },
      (error) => trace.report(error, "log"),
    );
  }

  callInner(target: unknown, ...rest: unknown[]): Promise<CallResult> {
    const outer = { call: this.call, effectKey: () => this.effectKey(), signal: () => this.signal() };
    this.inner ??= new InnerCalls(outer, this.#work.runInner);
    if (this.hasEnded) this.inner.end(false);
    return this.inner.call(target, ...rest);
  }

  /** Returns a promise only if there are inner calls to wait for. */
  end(hasReturned: boolean): Promise<void> | undefined {
    this.hasEnded = true;
    this.#stopForwarding?.();
    return this.inner?.end(hasReturned);
  }

  #createController(): AbortController {
    const controller = new AbortController();
    const { signal } = this.call.options;
    if (this.hasEnded) return controller;
    const onLost = (): void => controller.abort(leaseLost());
    const forward = (): void => controller.abort(signal?.reason);
    const stopForwarding = (): void => signal?.removeEventListener("abort", forward);
    if (this.#holds) this.#holds.onLost = onLost;
    if (signal?.aborted) forward();
    signal?.addEventListener("abort", forward);
    this.#stopForwarding = stopForwarding;
    return controller;
  }
}

/** What `execute` is given beside its input. */
export class Context {
  readonly ctx: unknown;
  readonly principal: unknown;
  readonly id: string | undefined;
  readonly current: Current | undefined;
  readonly capability: string;
  readonly callId: string;
  readonly surface: string;
  readonly idempotencyKey: string | undefined;
  readonly progress: (report: Progress) => Promise<void>;
  readonly call: (target: unknown, ...rest: unknown[]) => Promise<CallResult>;
  readonly #execution: Execution;

  // These are made when they are read. They are own properties, so that a spread keeps them. Their getters are
  // shared, since V8 keeps a new getter, and the call behind it, until its next full collection.
  static readonly #EFFECT_KEY = {
    enumerable: true,
    get(this: Context): string {
      return this.#execution.effectKey();
    },
  };
  static readonly #SIGNAL = {
    enumerable: true,
    get(this: Context): AbortSignal {
      return this.#execution.signal();
    },
  };
  static readonly #LOG = {
    enumerable: true,
    get(this: Context): Log {
      return this.#execution.log();
    },
  };

  constructor(execution: Execution) {
    const { call, record } = execution;
    this.ctx = call.ctx;
    this.principal = call.principal;
    this.id = record?.id;
    this.current = record?.current;
    this.capability = call.operation.info.name;
    this.callId = call.trace.callId;
    this.surface = call.options.surface ?? "direct";
    this.idempotencyKey = call.key?.value;
    this.progress = progressFor(call, execution);
    this.call = execution.callInner.bind(execution);
    this.#execution = execution;
    Object.defineProperty(this, "effectKey", Context.#EFFECT_KEY);
    Object.defineProperty(this, "signal", Context.#SIGNAL);
    Object.defineProperty(this, "log", Context.#LOG);
  }
}
