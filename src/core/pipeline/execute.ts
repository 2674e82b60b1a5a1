import { fieldsOf } from "../../base/objects.ts";
import type { Call, Loaded } from "../call/call.ts";
import { createLog } from "../call/log.ts";
import { runHook } from "../call/run-hook.ts";
import type { Log } from "../declare/contexts.ts";
import { withNewState } from "../declare/renamed.ts";
import type { Attempt } from "../scope/attempt.ts";
import { lockLost, stopIfAborted } from "../scope/refusals.ts";
import { Restart } from "../scope/restart.ts";
import type { Effect } from "./effect-key.ts";
import { InnerCalls, type RunInner } from "./inner-calls.ts";
import { progressFor } from "./progress.ts";
import type { UnitOfWork } from "./unit-of-work.ts";

/** What the earlier steps have found, for `execute`. */
export interface Work {
  readonly record: Loaded | undefined;
  readonly unit: UnitOfWork;
  readonly effect: Effect;
  readonly runInner: RunInner;
}

/** Runs the author's `execute`, waits for its inner calls, and returns what it returned. */
export async function execute(call: Call, work: Work): Promise<unknown> {
  const { operation: { declared, info, type }, options, trace } = call;
  const onReturned = work.unit.track(call, work.record);
  const execution = new Execution(call, work);
  let returned: unknown;
  try {
    returned = await runHook(
      call,
      "execute",
      () => declared.execute?.(call.input, new Context(call, work.record, execution)),
    );
  } catch (error) {
    await execution.end(false);
    // A read that stops because the caller aborted is not an internal error.
    const isAbort = error === options.signal?.reason || fieldsOf(error).name === "AbortError";
    if (info.read_only && isAbort) stopIfAborted(options.signal);
    if (work.unit.failure?.error instanceof Restart) throw work.unit.failure.error;
    throw execution.inner ? trace.blame("execute", execution.inner.failureFor(error)) : error;
  }
  await execution.end(true);
  if (type) returned = withNewState(type, returned);
  onReturned?.(returned);
  return returned;
}

/** What `execute` is given beside its input. */
class Context {
  readonly #execution: Execution;

  // These are made when they are read. They are own properties, so that a spread keeps them. Their getters are
  // shared, because new ones for each call double the cost of a small read.
  static readonly #GETTERS = (["effectKey", "signal", "log"] as const).map((name) => ({
    name,
    enumerable: true,
    get(this: Context): unknown {
      return this.#execution[name]();
    },
  }));

  constructor(call: Call, record: Loaded | undefined, execution: Execution) {
    this.#execution = execution;
    Object.assign(this, {
      ctx: call.ctx,
      principal: call.principal,
      id: record?.id,
      current: record?.current,
      capability: call.operation.info.name,
      callId: call.trace.callId,
      surface: call.options.surface ?? "direct",
      idempotencyKey: call.key?.value,
      now: execution.began,
      error: call.mode.name === "timer" ? call.mode.timer.error : undefined,
      renewEffectKey: () => execution.renewEffectKey(),
      progress: progressFor(call, execution),
      call: (target: unknown, ...rest: unknown[]) => execution.innerCalls().call(target, ...rest),
    });
    for (const getter of Context.#GETTERS) Object.defineProperty(this, getter.name, getter);
  }
}

/** One run of `execute`. */
class Execution {
  readonly began: Date;
  hasEnded = false;
  /** Its inner calls, once it has made one. */
  inner: InnerCalls | undefined;
  readonly #call: Call;
  readonly #work: Work;
  /** The attempt whose loss aborts the signal. An inner call hears of that through its outer call's signal. */
  readonly #attempt: Attempt | undefined;
  #effectKey: string | undefined;
  #controller: AbortController | undefined;
  #stopForwarding: (() => void) | undefined;

  constructor(call: Call, work: Work) {
    this.#call = call;
    this.#work = work;
    this.#attempt = call.mode.name === "inner" ? undefined : work.unit.attempt;
    const { mode } = work.unit.call;
    this.began = new Date(mode.name === "timer" ? mode.timer.now() : call.runtime.now());
  }

  effectKey(): string {
    return this.#effectKey ??= this.#withEffect("read `effectKey`", (effect) => effect.use());
  }

  renewEffectKey(): void {
    this.#withEffect("call `renewEffectKey`", (effect) => effect.renew());
  }

  /** This is not the caller's own signal. Servers also abort that one after a success, which would stop background work. */
  signal(): AbortSignal {
    const controller = this.#controller ??= this.#createController();
    if (!this.hasEnded && this.#attempt?.isLost()) controller.abort(lockLost());
    return controller.signal;
  }

  log(): Log {
    const { runtime, operation, trace } = this.#call;
    const about = { callId: trace.callId, capability: operation.info.name };
    return createLog(runtime.hooks.logger, about, (error) => trace.report(error, "log"));
  }

  innerCalls(): InnerCalls {
    const { unit, effect, runInner } = this.#work;
    this.inner ??= new InnerCalls(
      { call: this.#call, unit, effect, signal: () => this.signal() },
      runInner,
    );
    if (this.hasEnded) this.inner.end(false);
    return this.inner;
  }

  /** Returns a promise only if there are inner calls to wait for. */
  end(hasReturned: boolean): Promise<void> | undefined {
    this.hasEnded = true;
    this.#stopForwarding?.();
    return this.inner?.end(hasReturned);
  }

  #withEffect<T>(action: string, use: (effect: Effect) => T): T {
    // The kit could no longer note that the key has ended, and would give it out again.
    if (this.hasEnded) throw new TypeError(`Cannot ${action}: \`execute\` has ended`);
    try {
      return use(this.#work.effect);
    } catch (error) {
      // The attempt has to end, even if `execute` catches this.
      this.#work.unit.failure ??= { error };
      throw error;
    }
  }

  #createController(): AbortController {
    const controller = new AbortController();
    const { signal } = this.#call.options;
    if (this.hasEnded) return controller;
    const forward = (): void => controller.abort(signal?.reason);
    this.#attempt?.onLost(() => controller.abort(lockLost()));
    if (signal?.aborted) forward();
    signal?.addEventListener("abort", forward);
    this.#stopForwarding = () => signal?.removeEventListener("abort", forward);
    return controller;
  }
}
