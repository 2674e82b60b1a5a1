import { fieldsOf } from "../../base/objects.ts";
import type { Call, Loaded } from "../call/call.ts";
import { type Holds, leaseLost, stopIfAborted } from "../call/holds.ts";
import type { Progress } from "../contract/wire.ts";
import type { Current } from "../declare/declarations.ts";
import { progressFor } from "./progress.ts";

/** What the earlier steps have found, for `execute`. */
export interface Work {
  readonly record: Loaded | undefined;
  readonly holds: Holds | undefined;
  /** It is a function, since a digest is dear and most calls never read it. */
  effectKey(): string;
}

/** Runs the author's `execute`, and returns whatever it did. For `get`, which has none, that is the record. */
export async function execute(call: Call, work: Work): Promise<unknown> {
  const { operation: { declared, info }, options, trace } = call;
  if (!declared.execute) return work.record?.current;
  trace.step = "execute";
  const execution = new Execution(call, work);
  try {
    return await declared.execute(call.input, new Context(execution));
  } catch (error) {
    // A read that stops because it was told to is no fault.
    if (info.read_only && (error === options.signal?.reason || fieldsOf(error).name === "AbortError")) {
      stopIfAborted(call);
    }
    throw error;
  } finally {
    execution.end();
  }
}

/** One run of `execute`. */
class Execution {
  readonly call: Call;
  readonly work: Work;
  hasEnded = false;
  #controller: AbortController | undefined;
  #stopForwarding: (() => void) | undefined;

  constructor(call: Call, work: Work) {
    this.call = call;
    this.work = work;
  }

  /** Not the caller's own signal: servers abort that after a success too, which would end work left running. */
  signal(): AbortSignal {
    const controller = this.#controller ??= this.#createController();
    if (!this.hasEnded && this.work.holds?.areHeld() === false) controller.abort(leaseLost());
    return controller.signal;
  }

  end(): void {
    this.hasEnded = true;
    this.#stopForwarding?.();
  }

  #createController(): AbortController {
    const controller = new AbortController();
    const [{ signal }, { holds }] = [this.call.options, this.work];
    if (this.hasEnded) return controller;
    if (holds) holds.onLost = () => controller.abort(leaseLost());
    const forward = (): void => controller.abort(signal?.reason);
    if (signal?.aborted) forward();
    signal?.addEventListener("abort", forward);
    this.#stopForwarding = () => signal?.removeEventListener("abort", forward);
    return controller;
  }
}

/** What `execute` is given beside its input. */
class Context {
  readonly ctx: unknown;
  readonly principal: unknown;
  readonly id: string | undefined;
  readonly current: Current | undefined;
  readonly progress: (report: Progress) => Promise<void>;
  readonly #execution: Execution;
  #effectKey: string | undefined;

  // These are made when they are read. They are own properties, so that a spread keeps them. Their getters are
  // shared, since V8 keeps a new getter, and the call behind it, until its next full collection.
  static readonly #EFFECT_KEY = {
    enumerable: true,
    get(this: Context): string {
      return this.#effectKey ??= this.#execution.work.effectKey();
    },
  };
  static readonly #SIGNAL = {
    enumerable: true,
    get(this: Context): AbortSignal {
      return this.#execution.signal();
    },
  };

  constructor(execution: Execution) {
    const { call, work: { record } } = execution;
    this.ctx = call.runtime.hooks.ctx;
    this.principal = call.principal;
    this.id = record?.id;
    this.current = record?.current;
    this.progress = progressFor(call, execution);
    this.#execution = execution;
    Object.defineProperty(this, "effectKey", Context.#EFFECT_KEY);
    Object.defineProperty(this, "signal", Context.#SIGNAL);
  }
}
