import type { Call } from "../call.ts";
import type { Progress } from "../contract/wire.ts";
import type { Current } from "../declare/declarations.ts";
import { holdsLeases, leaseLost, stopIfAborted } from "./abort.ts";
import { effectKeyOf } from "./effect-key.ts";
import { progressFor } from "./progress.ts";

/** Runs the author's `execute`, and returns whatever it did. */
export async function execute(call: Call): Promise<unknown> {
  call.step = "execute";
  const { declared, info } = call.operation;
  try {
    const outcome = await declared.execute!(call.input, new Context(call));
    call.applied = !info.read_only;
    return outcome;
  } catch (error) {
    // A read that stops because it was told to is no fault.
    if (info.read_only && (error === call.options.signal?.reason || Object(error).name === "AbortError")) {
      stopIfAborted(call);
    }
    throw error;
  } finally {
    call.executed = true;
    call.stopForwarding?.();
  }
}

/** What `execute` is given beside its input. */
class Context {
  readonly ctx: unknown;
  readonly principal: unknown;
  readonly id: string | undefined;
  readonly current: Current | undefined;
  readonly progress: (report: Progress) => Promise<void>;
  readonly #call: Call;
  #effectKey?: string;

  // These two are made when they are read. They are own properties, so that a spread keeps them, with shared
  // getters, since V8 keeps a new getter, and the call behind it, until its next full collection.
  static readonly #EFFECT_KEY = {
    enumerable: true,
    get(this: Context): string {
      return this.#effectKey ??= this.#call.effectKey ?? effectKeyOf(this.#call);
    },
  };
  static readonly #SIGNAL = {
    enumerable: true,
    get(this: Context): AbortSignal {
      return signalOf(this.#call);
    },
  };

  constructor(call: Call) {
    this.ctx = call.runtime.hooks.ctx;
    this.principal = call.principal;
    this.id = call.id;
    this.current = call.current;
    this.progress = progressFor(call);
    this.#call = call;
    Object.defineProperty(this, "effectKey", Context.#EFFECT_KEY);
    Object.defineProperty(this, "signal", Context.#SIGNAL);
  }
}

/** Not the caller's own signal: hosts abort that after a success too, which would end work left running. */
function signalOf(call: Call): AbortSignal {
  const isNew = !call.controller;
  const controller = call.controller ??= new AbortController();
  if (call.executed) return controller.signal;

  const { signal } = call.options;
  if (isNew && signal) {
    const forward = (): void => controller.abort(signal.reason);
    if (signal.aborted) forward();
    signal.addEventListener("abort", forward);
    call.stopForwarding = () => signal.removeEventListener("abort", forward);
  }
  if (!holdsLeases(call)) controller.abort(leaseLost());
  return controller.signal;
}
