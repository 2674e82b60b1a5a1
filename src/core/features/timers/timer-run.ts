import { pick } from "../../../base/objects.ts";
import type { Call, Loaded, TimerControl, Write } from "../../call/call.ts";
import { recordKeyOf } from "../../call/identity.ts";
import type { Trace } from "../../call/trace.ts";
import { ChatKitError } from "../../../contract/error.ts";
import type { TimedTransition } from "../../declare/operation.ts";
import { digest } from "../../../base/digest.ts";
import { stampOfStored } from "../../results/stamp.ts";
import { dueTime, startsFrom } from "./due.ts";
import { newSeedNote, readNewSeed, readRound, type Round, roundNote } from "./notes.ts";
import type { WakeUp } from "./wake-up.ts";

/** The longest delay between two attempts, unless `delayMs` itself is longer. */
const MAX_DELAY_MS = 60 * 60 * 1000;

/** One run of a timer. Under the record's lock, it decides whether the transition runs now, and counts a failure. */
export class TimerRun implements TimerControl {
  readonly move: TimedTransition;
  readonly tenant: string | undefined;
  readonly now: () => number;
  due = 0;
  /** How far it got. It stays `undecided` if it fails for a reason outside the transition itself. */
  outcome: "undecided" | "not due" | "made" | "failed" = "undecided";
  /** When to wake again, and for what. */
  next: { at: number; otherwise: boolean } | undefined;
  readonly #isOtherwise: boolean;
  #attempt: { record: Loaded; round: Round } | undefined;

  constructor(move: TimedTransition, { tenant, otherwise }: WakeUp, now: () => number) {
    this.move = move;
    this.tenant = tenant;
    this.now = now;
    this.#isOtherwise = !!otherwise && !!move.otherwise;
  }

  async begin(call: Call, record: Loaded): Promise<string | undefined> {
    const { runtime: { scheduler }, operation: { once, local }, principal, trace } = call;
    const key = recordKeyOf(record, principal);
    const name = this.move.operation.local;
    trace.step = "timer";
    const due = dueTime(this.move, record);
    if (due === null) throw this.#notDue();
    if (due > this.now()) throw this.#notDue({ at: due, otherwise: false });

    this.due = due;
    const stamp = this.#canRepeatInPlace() ? await stampOfStored(record.type, record.current) : undefined;
    const round = this.#continued(await readRound(scheduler, key, name), stamp);
    if (!round) throw this.#notDue();
    const next = this.#nextAttempt(round);
    if (!next || next.at > this.now() || next.otherwise !== this.#isOtherwise) throw this.#notDue(next);

    if (!once && (!round.seed || stamp)) {
      round.seed ??= crypto.randomUUID();
      const running = stamp ? { due, stamp } : undefined;
      await scheduler.save({ timers: [], notes: [roundNote(key, name, { ...round, running })] });
    }
    const seed = once ? await readNewSeed(scheduler, key, local) : round.seed;
    this.#attempt = { record, round };
    trace.isSilent = false;
    const { attempts } = this.move;
    trace.timer &&= { ...trace.timer, attemptsLeft: attempts - 1 - (round.failures ?? 0) % attempts };
    return seed && digest("timer", seed, local);
  }

  async end(
    call: Call,
    { applied, followUp, holds }: Write,
    refusal: ChatKitError | undefined,
  ): Promise<void> {
    if (!this.#attempt) return;
    if (applied) {
      if (applied.outcome === "applied" && !followUp?.hasLostTimers) this.outcome = "made";
      return;
    }
    if (!refusal || !holds.areHeld() || ["busy", "lease_lost", "scheduler"].includes(refusal.kind ?? "")) {
      return;
    }

    const { runtime: { scheduler }, principal, trace } = call;
    const { record, round } = this.#attempt;
    reportRefusal(trace, refusal);
    const failed = this.#afterFailure(round);
    const next = this.#nextAttempt(failed);
    const key = recordKeyOf(record, principal);
    const { local, once } = this.move.operation;
    const notes = [roundNote(key, local, next ? failed : { endedFor: this.due })];
    // Otherwise a provider that remembers keys would answer the next round with this round's refusal.
    if (once && failed.failures === this.move.attempts) notes.push(newSeedNote(key, local));
    try {
      await scheduler.save({ timers: [], notes });
      this.outcome = "failed";
      this.next = next;
    } catch (error) {
      trace.report(error, "timer");
    }
  }

  /** The round that an attempt now would belong to. Undefined if the transition has been dealt with for this time. */
  #continued(stored: Round, stamp: string | undefined): Round | undefined {
    const { endedFor, running } = stored;
    if (endedFor !== undefined) return this.due > endedFor ? {} : undefined;
    // A worker died during an attempt. If the record has changed since, that attempt succeeded, and this is a
    // new round.
    const wasMade = running && running.stamp !== stamp &&
      (!!this.move.operation.info.to || this.due > running.due);
    return wasMade ? {} : pick(stored, ["seed", "failures", "retryAt"]);
  }

  /** The transition gets its attempts, and then its `otherwise` gets as many. */
  #nextAttempt({ failures = 0, retryAt = 0 }: Round): TimerRun["next"] {
    const { attempts, otherwise } = this.move;
    return failures < attempts * (otherwise ? 2 : 1)
      ? { at: retryAt, otherwise: failures >= attempts }
      : undefined;
  }

  #afterFailure({ seed, failures: before = 0 }: Round): Round {
    const { attempts, delayMs } = this.move;
    const failures = before + 1;
    const doubled = delayMs * 2 ** Math.min(before % attempts, 32);
    const delay = failures === attempts ? 0 : Math.min(doubled, Math.max(delayMs, MAX_DELAY_MS));
    return { seed, failures, retryAt: Math.ceil(this.now() + delay) };
  }

  #canRepeatInPlace(): boolean {
    const { from = [], to = from } = this.move.operation.info;
    return to.some((state) => startsFrom(this.move, state));
  }

  #notDue(next?: TimerRun["next"]): ChatKitError {
    this.outcome = "not due";
    this.next = next;
    return new ChatKitError("ILLEGAL_TRANSITION", "The transition is not due");
  }
}

/** A timer has no caller, so its refusal is reported to `onError`, unless the cause has been reported already. */
export function reportRefusal(trace: Trace, refusal: ChatKitError): void {
  const isReported = refusal.details?.error_id === trace.callId ||
    ["ledger", "scheduler", "lease_lost"].includes(refusal.kind ?? "");
  if (!isReported) trace.report(refusal);
}
