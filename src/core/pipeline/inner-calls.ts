import { fieldsOf } from "../../base/objects.ts";
import type { Call } from "../call/call.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { CallResult } from "../../contract/wire.ts";
import type { Effect } from "./effect-key.ts";
import type { UnitOfWork } from "./unit-of-work.ts";

/** A call that an `execute` makes. */
export interface InnerRequest {
  name: string;
  args: unknown;
  principal: unknown;
}

/** The `execute` that makes an inner call. */
export interface Outer {
  readonly call: Call;
  readonly unit: UnitOfWork;
  readonly effect: Effect;
  signal(): AbortSignal;
  /** The names of the inner calls that it has made so far. */
  readonly made: string[];
}

/** Runs an inner call. Rejects only with a ChatKitError. */
export type RunInner = (outer: Outer, request: InnerRequest) => Promise<CallResult>;

/** The inner calls of one `execute`. They run one at a time, since they share one connection. */
export class InnerCalls {
  readonly #outer: Outer;
  readonly #run: RunInner;
  /** The name of the call that threw each refusal. */
  readonly #refusals = new WeakMap<object, string>();
  #last: Promise<unknown> = Promise.resolve();
  #unfinished = 0;
  #hasEnded = false;

  constructor(outer: Omit<Outer, "made">, run: RunInner) {
    this.#outer = { ...outer, made: [] };
    this.#run = run;
  }

  /** Takes `(resource, local, args, options)` or `(name, args, options)`. */
  call(target: unknown, ...rest: unknown[]): Promise<CallResult> {
    const name = typeof target === "string" ? target : `${fieldsOf(target).name}_${rest.shift()}`;
    const [args, options] = rest;
    const { as: principal = this.#outer.call.principal } = fieldsOf(options);
    this.#unfinished++;
    const result = this.#last.then(() => this.#start({ name, args, principal })).finally(() =>
      this.#unfinished--
    );
    this.#last = result.catch((refusal) => this.#refusals.set(refusal, name));
    return result;
  }

  /** Refuses any further call, and waits for the one that is running, which is using the transaction. */
  async end(hasReturned: boolean): Promise<void> {
    this.#hasEnded = true;
    if (hasReturned && this.#unfinished) {
      this.#outer.unit.failure ??= {
        error: new TypeError("`execute` returned before an inner call had ended; await each `call`"),
      };
    }
    await this.#last;
  }

  /**
   * The error that the outer call fails with when its `execute` throws. An inner refusal keeps only its code
   * and its message.
   */
  failureFor(thrown: unknown): unknown {
    const { failure } = this.#outer.unit;
    const fault = failure && !ChatKitError.is(failure.error) ? failure.error : undefined;
    const name = ChatKitError.is(thrown) && this.#refusals.get(thrown);
    if (name) return fault ?? withoutDetails(thrown, name);
    // The author caught the inner error and threw another, so the inner error would otherwise go unreported.
    if (fault && this.#outer.call.mode.name !== "inner") this.#outer.call.trace.report(fault, "execute");
    return thrown;
  }

  #start(request: InnerRequest): Promise<CallResult> {
    if (!this.#hasEnded) return this.#run(this.#outer, request);
    throw tooLate(request.name);
  }
}

/** A refusal with only its code and its message. The rest may be about a record that the caller can't see. */
export function withoutDetails({ code, message }: ChatKitError, capability: string): ChatKitError {
  return new ChatKitError(code, message, { cause: `The inner call of ${capability} was refused` });
}

/** The error for an inner call that is made after the outer `execute` has ended. */
function tooLate(name: string): ChatKitError {
  return new ChatKitError(
    "INTERNAL",
    `Cannot call ${name}: the \`execute\` that was given this \`call\` has ended`,
  );
}
