import { pick } from "../../../base/objects.ts";
import type { Call, Loaded, TimerControl } from "../../call/call.ts";
import { recordKeyOf } from "../../call/identity.ts";
import type { Trace } from "../../call/trace.ts";
import type { ChatKitError } from "../../../contract/error.ts";
import type { TimedTransition } from "../../declare/operation.ts";
import { digest } from "../../../base/digest.ts";
import type { Attempt } from "../../scope/attempt.ts";
import type { Scope } from "../../scope/scope.ts";
import type { RecordKey } from "../../storage/history-store.ts";
import { dueTime } from "./due.ts";
import { joinedScheduler } from "./follower.ts";
import { readRound, readSeed, type Round, roundNote, seedNote } from "./notes.ts";
import type { WakeUp } from "./wake-up.ts";

/** The longest delay between two attempts, unless `delayMs` itself is longer. */
const MAX_DELAY_MS = 60 * 60 * 1000;

/** When a timer should wake again, and whether that is for its `otherwise`. */
interface NextAttempt {
  at: number;
  otherwise: boolean;
}

/** One run of a timer. Under the record's lock, it decides whether the transition runs now, and counts a failure. */
export class TimerRun implements TimerControl {
  readonly move: TimedTransition;
  readonly tenant: string | undefined;
  readonly now: () => number;
  due = 0;
  /** When to wake again, and for what, once `begin` or `countFailure` has found that out. */
  next: NextAttempt | undefined;
  readonly #isOtherwise: boolean;
  #attempted: { key: RecordKey; round: Round } | undefined;

  constructor(move: TimedTransition, { tenant, otherwise }: WakeUp, now: () => number) {
    this.move = move;
    this.tenant = tenant;
    this.now = now;
    this.#isOtherwise = !!otherwise && !!move.otherwise;
  }

  begin(
    call: Call,
    record: Loaded,
    attempt: Attempt,
  ): Promise<{ effectKey: string | undefined } | undefined> {
    return call.trace.during("timer", async () => {
      const { runtime, operation: { once, local }, principal, trace } = call;
      const scheduler = joinedScheduler(call, attempt) ?? runtime.scheduler;
      const [key, name] = [recordKeyOf(record, principal), this.move.operation.local];
      this.next = this.#attempted = undefined;
      const due = dueTime(this.move, record);
      if (due === null) return undefined;
      if (due > this.now()) return void (this.next = { at: due, otherwise: false });

      this.due = due;
      const round = this.#continued(await readRound(scheduler, key, name));
      const next = round && this.#nextAttempt(round);
      if (!next || next.at > this.now() || next.otherwise !== this.#isOtherwise) {
        return void (this.next = next);
      }

      const seed = !once && round.seed || await readSeed(scheduler, key, local);
      this.#attempted = { key, round };
      trace.isSilent = false;
      const { attempts } = this.move;
      trace.timer &&= { ...trace.timer, attemptsLeft: attempts - 1 - (round.failures ?? 0) % attempts };
      return { effectKey: seed && digest("timer", seed, local) };
    });
  }

  /** Whether `begin` has let the transition run. */
  get hasAttempted(): boolean {
    return !!this.#attempted;
  }

  /** Counts the attempt as failed, under the record's lock. Returns false if it could not. Never rejects. */
  async countFailure(call: Call, scope: Scope): Promise<boolean> {
    const { key, round } = this.#attempted!;
    const { local } = this.move.operation;
    const failed = this.#afterFailure(round);
    const next = this.#nextAttempt(failed);
    const notes = [roundNote(key, local, next ? failed : { endedFor: this.due })];
    if (round.seed) notes.push(seedNote(key, local, round.seed));

    const outcome = await scope.run(async (attempt) => {
      const scheduler = joinedScheduler(call, attempt) ?? call.runtime.scheduler;
      // The rollback of a transaction frees its lock, so another worker may have made an attempt since.
      const { failures, endedFor = -Infinity } = await readRound(scheduler, key, local);
      const isSame = failures === round.failures && endedFor < this.due;
      if (!isSame || attempt.isLost()) return { status: "unchanged" } as const;
      await scheduler.save({ timers: [], notes });
      return { status: "applied" } as const;
    });
    if ("error" in outcome) call.trace.report(outcome.error, "timer");
    this.next = next;
    return outcome.status === "applied";
  }

  /** The round that an attempt now would belong to. Undefined if the transition has been dealt with for this time. */
  #continued(stored: Round): Round | undefined {
    if (stored.endedFor === undefined) return pick(stored, ["seed", "failures", "retryAt"]);
    return this.due > stored.endedFor ? {} : undefined;
  }

  /** The transition gets its attempts, and then its `otherwise` gets as many. */
  #nextAttempt({ failures = 0, retryAt = 0 }: Round): NextAttempt | undefined {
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
}

/** A timer has no caller, so its refusal is reported to `onError`, unless the cause has been reported already. */
export function reportRefusal(trace: Trace, refusal: ChatKitError): void {
  const isReported = refusal.details?.error_id === trace.callId ||
    ["ledger", "scheduler", "lease_lost"].includes(refusal.kind ?? "");
  if (!isReported) trace.report(refusal, "timer");
}
