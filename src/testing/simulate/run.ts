// Plays steps on one fresh product, and tells what happened in each.
import { toJson } from "../../base/json.ts";
import { randomKey } from "../../base/random-key.ts";
import { clip } from "../../base/text.ts";
import { ChatKitError, confirmationOf, toChatKitError } from "../../contract/error.ts";
import { AUTO_KEY, type CapabilityInfo, type Kit } from "../../contract/kit.ts";
import type { CallResult, Envelope } from "../../contract/wire.ts";
import type { Follower, Runtime } from "../../core/call/call.ts";
import type { ErrorSite } from "../../core/call/kit-options.ts";
import { runtimeOf } from "../../core/call/runtime-of.ts";
import { ParkedError } from "../../core/features/work/failure-resource.ts";
import { Clock } from "./clock.ts";
import { checkProduct, type SimulatedProduct, type SimulateOptions } from "./options.ts";
import { Services } from "./services.ts";
import { type PlannedCall, Records, type Step } from "./steps.ts";
import { Story, timeInWords } from "./story.ts";

const DAYS_AT_END = 31;

/** A record may change between a question and its answer, but not for ever. */
const MAX_QUESTIONS = 3;

/** How a run has gone wrong. */
export interface Failure {
  /** The same for two runs that fail for one reason, so that shrinking does not slip to another bug. */
  kind: string;
  /** The start of a sentence, such as `The invariant "a" is broken`. */
  headline: string;
  cause?: unknown;
}

/** One run. Call `open`, then `play` for each step, then `finish`, and always `close`. */
export class Run {
  readonly records = new Records();
  readonly story = new Story();
  /** The writes that have succeeded. */
  readonly reached = new Set<string>();
  /** The capabilities that each caller may see. */
  readonly visible: CapabilityInfo[][] = [];
  calls = 0;
  failure: Failure | undefined;
  kit!: Kit;
  runtime!: Runtime;
  clock!: Clock;
  readonly #options: SimulateOptions;
  readonly services = new Services((sentence) => this.story.add(sentence));
  #product: SimulatedProduct | undefined;
  #restore: (() => void) | undefined;
  #step = 0;
  /** Runs may share a database, and must not replay one another's results. */
  readonly #keyPrefix = randomKey().slice(8);
  /** The internal errors of the step that is being played. */
  #errors: { error: unknown; where: string }[] = [];
  /** The writes that a service has failed, which their callers will send again. */
  readonly #toRepeat: PlannedCall[] = [];

  constructor(options: SimulateOptions) {
    this.#options = options;
  }

  /** Opens the product, and has each caller read the lists. */
  async open(): Promise<void> {
    const service = (name: string): never => this.services.named(name) as never;
    this.#product = await this.#options.open({ service });
    checkProduct(this.#product, this.#options);
    this.kit = this.#product.kit as Kit;
    this.runtime = runtimeOf(this.kit, "simulate");
    this.#watch(this.runtime);

    for (const [caller, auth] of this.#options.callers.entries()) {
      this.visible.push(
        await this.kit.listFor(auth).catch((cause) => {
          throw new TypeError(`Cannot simulate: the kit refuses ${this.#nameOf(caller)}: ${cause.message}`, {
            cause,
          });
        }),
      );
      for (const { name, kind, input_schema } of this.visible[caller]) {
        if (kind !== "list" || input_schema.required?.length || this.failure) continue;
        this.story.clear();
        await this.play({ number: 0, calls: [{ caller, capability: name, args: {}, key: 0 }] });
      }
    }
    if (!this.failure) this.story.clear();
  }

  /** Plays a step, and returns the result of each call. A call is skipped if its record has not appeared. */
  async play({ number, calls, waitMs, outage }: Step, preface = ""): Promise<(CallResult | undefined)[]> {
    [this.#step, this.#errors] = [number, []];
    this.services.beginStep(outage);
    const sent = calls.flatMap((call) => {
      const args = this.records.withIds(call.args);
      return args ? { call, args } : [];
    });
    const parts = sent.map(({ call, args }) => {
      const text = clip(JSON.stringify(toJson(args)), 400);
      return `${this.#nameOf(call.caller)} calls ${call.capability} ${text}${
        this.story.noteRepeat(call.key)
      }`;
    });
    if (waitMs !== undefined) parts.push(waitMs ? `${timeInWords(waitMs)}` : "the timers that are due run");
    this.story.begin(preface, parts);

    const [results] = await Promise.all([
      Promise.all(sent.map(({ call, args }) => this.#send(call, args))),
      waitMs !== undefined && this.clock.wait(waitMs),
    ]);
    this.story.addResults(results);
    const [internal] = this.#errors;
    if (this.services.hasFailed) {
      this.#toRepeat.push(...sent.filter((_, index) => isRefused(results[index])).map(({ call }) => call));
    } else if (internal) {
      const { error: cause, where } = internal;
      this.failure = { kind: where, headline: `${where} fails with an internal error`, cause };
    }
    return results.map((result) => ChatKitError.is(result) ? undefined : result);
  }

  /** Lets the services recover, finishes what they have held up, and checks the invariants. */
  async finish(): Promise<void> {
    const again = new Map(this.#toRepeat.map((call) => [`${call.caller} ${call.key}`, call]));
    for (const call of again.values()) {
      if (!this.failure && !this.kit.get(call.capability)?.read_only) {
        await this.play({ number: this.#step, calls: [call] }, "At the end, ");
      }
    }
    if (!this.failure && this.runtime.needsWorker) {
      const preface = await this.clock.restartParked()
        ? "At the end, what is parked restarts, and "
        : "At the end, ";
      await this.play({ number: this.#step, calls: [], waitMs: DAYS_AT_END * 24 * 60 * 60 * 1000 }, preface);
      this.story.dropIfUneventful();
    }
    for (const [name, holds] of Object.entries(this.#product!.invariants ?? {})) {
      if (this.failure) return;
      const broken = { kind: `invariant ${name}`, headline: `The invariant "${name}" is broken` };
      try {
        const verdict = await holds();
        if (verdict === false) this.failure = broken;
        // A count or a message could mean either. An assertion library may return an object of its own.
        else if (verdict === null || ["number", "string"].includes(typeof verdict)) {
          throw new TypeError(`An invariant returns true or false, not ${JSON.stringify(verdict)}`);
        }
      } catch (cause) {
        this.failure = { ...broken, cause };
      }
    }
  }

  async close(): Promise<void> {
    this.#restore?.();
    await this.#product?.close?.();
  }

  #nameOf(caller: number): string {
    return clip(this.#options.callers[caller]?.token ?? `callers[${caller}]`, 40);
  }

  /** Makes a call, and agrees to its question. */
  async #send({ caller, capability, key }: PlannedCall, input: object): Promise<CallResult | ChatKitError> {
    // This kind of key works also for a caller who has no name.
    const args: Record<string, unknown> = {
      ...input,
      [AUTO_KEY]: this.#keyPrefix + key.toString(16).padStart(8, "0"),
    };
    for (let asked = 0;; asked++) {
      this.calls++;
      const result = await this.kit.call(capability, { ...args }, this.#options.callers[caller], {
        surface: "simulate",
      })
        .catch(toChatKitError);
      if (!ChatKitError.is(result)) return this.#note(capability, result);
      args.confirm_token = confirmationOf(result)?.args.confirm_token;
      if (args.confirm_token && asked < MAX_QUESTIONS) continue;
      if (result.code === "INTERNAL") this.#errors.push({ error: result, where: capability });
      return result;
    }
  }

  #note(capability: string, result: CallResult): CallResult {
    const records: Envelope[] = "items" in result ? result.items : [result];
    for (const { resource, id } of records) {
      if (id !== null) this.records.meet(this.#step, resource, id, "read");
    }
    if (records.length) this.reached.add(capability);
    for (const { error } of "items" in result && result.refused || []) {
      if (error.code === "INTERNAL") {
        this.#errors.push({ error: ChatKitError.from({ error }), where: capability });
      }
    }
    return result;
  }

  /** Takes over the kit's clock and its `onError`, and hears of each write, also of inner calls and timers. */
  #watch(runtime: Runtime): void {
    const { hooks, followers, now } = runtime;
    const { onError } = hooks;
    this.#restore = () => (Object.assign(runtime, { followers, now }), hooks.onError = onError);
    this.clock = new Clock(runtime);
    runtime.followers = [...followers, () => this.#follower()];
    hooks.onError = (error: unknown, { capability, subscriber, step, timer }: ErrorSite): void => {
      const where = subscriber ? `The subscriber ${subscriber}` : capability ?? step;
      if (error instanceof ParkedError) return this.story.add(`${where} is parked.`);
      if (timer && ChatKitError.is(error)) {
        this.story.add(`${where} is refused on ${timer.id}: ${error.message}`);
      }
      if (!ChatKitError.is(error) || error.code === "INTERNAL") this.#errors.push({ error, where });
    };
  }

  #follower(): Follower {
    const writes: (() => void)[] = [];
    return {
      step: "execute",
      track: ({ operation: { info }, mode }, before) => {
        // A write is told before its inner calls, although they end first.
        const place = writes.push(() => {}) - 1;
        return ({ type, id, current: { state } }) =>
          writes[place] = () => {
            this.records.meet(this.#step, type.name, id, before ? "written" : "created");
            this.reached.add(info.name);
            const by = { timer: "A timer runs", inner: "That includes" }[mode.name as string];
            if (by) {
              const tenant = mode.name === "timer" && mode.timer.tenant;
              const record = tenant ? `${id} of ${tenant}` : id;
              this.story.add(
                `${by} ${info.name} on ${record}, which is then ${info.removes ? "removed" : state}.`,
              );
            }
          };
      },
      afterWrite: () => writes.forEach((note) => note()),
    };
  }
}

function isRefused(result: CallResult | ChatKitError): boolean {
  return ChatKitError.is(result) || "items" in result && !!result.refused?.length;
}
