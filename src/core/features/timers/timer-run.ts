import { digest } from "../../../base/digest.ts";
import { quote } from "../../../base/text.ts";
import { ChatKitError } from "../../../contract/error.ts";
import type { Call, Loaded, TimerControl, Waking } from "../../call/call.ts";
import { asName, idScopeOf } from "../../call/identity.ts";
import type { LastError } from "../../declare/contexts.ts";
import type { TimedTransition } from "../../declare/operation.ts";
import type { Attempt } from "../../scope/attempt.ts";
import type { TakenWakeUp } from "../../storage/scheduler.ts";
import { AttemptSignal } from "../work/attempt-signal.ts";
import { afterDeaths } from "../work/deaths.ts";
import { fromScheduler, joinedScheduler, type WakeUpData } from "../work/rows.ts";
import { type About, failedAttempts, isLive, newRound, withinLimit } from "../work/task.ts";
import { dueTime, startsFrom } from "./due.ts";
import { readTimer, seedName, type Timer, timerName, withFacts } from "./timer.ts";

/** What a run has found under the record's lock. */
export interface Finding {
  name: string;
  about: About;
  /** The timer as it is stored, and as it should be now. */
  before: Timer | undefined;
  timer: Timer | undefined;
  /** Whether its transition was let run. */
  isAttempted: boolean;
  /** Whether it has counted two earlier attempts that never ended. */
  hasDeaths?: true;
}

/** One run of a timer. Under the record's lock, it decides whether the transition runs now. */
export class TimerRun implements TimerControl {
  readonly move: TimedTransition;
  readonly wakeUp: TakenWakeUp;
  readonly data: WakeUpData;
  readonly now: () => number;
  /** When the transition was due, once `begin` has let it run. */
  due = 0;
  error: LastError | undefined;
  /** Whether the record could be loaded. A NOT_FOUND is then about another one. */
  hasRecord = false;
  /** What `begin` found in the latest attempt that got that far. */
  finding: Finding | undefined;
  /** The rows that it read then. */
  rows = new Map<string, string | undefined>();
  /** Aborts when the attempt has taken too long, or the worker stops. */
  readonly limit: AttemptSignal;
  readonly #waking: Waking;
  #hasLeftPlace = false;

  constructor(
    move: TimedTransition,
    wakeUp: TakenWakeUp,
    data: WakeUpData,
    waking: Waking,
  ) {
    this.move = move;
    this.wakeUp = wakeUp;
    this.data = data;
    this.now = waking.now;
    this.limit = new AttemptSignal(waking.signal);
    this.#waking = waking;
  }

  get tenant(): string | undefined {
    return this.data.tenant;
  }

  /** The id by which the timer's row knows this wake-up. */
  get standsFor(): string {
    return this.data.copyOf ?? this.wakeUp.id;
  }

  isDue(record: Loaded): boolean {
    this.hasRecord = true;
    return (dueTime(this.move, record) ?? Infinity) <= this.now();
  }

  /** A timer that hangs has backups for its record's other timers, and they must not take the remaining places. */
  onBusy(record: Loaded): void {
    if (!this.#waking.leavePlace || this.isDue(record)) return;
    this.#hasLeftPlace = true;
    this.#waking.leavePlace();
  }

  begin(
    call: Call,
    record: Loaded,
    attempt: Attempt,
  ): Promise<{ effectKey: string | undefined } | undefined> {
    return call.trace.during("timer", async () => {
      const { runtime, operation: { once, storedName }, principal, trace } = call;
      const store = joinedScheduler(runtime, attempt) ?? runtime.scheduler;
      const about: About = {
        resource: record.type.name,
        id: record.id,
        move: this.move.operation.storedName,
        tenant: asName(record.current.tenant) ?? this.data.tenant,
        idScope: idScopeOf(record.type, principal) ?? undefined,
      };
      const name = timerName(about);
      this.finding = undefined;
      const [value] = await fromScheduler(store.read([name]));
      this.rows = new Map([[name, value]]);
      const finding = this.finding = this.#decide(name, about, readTimer(value, about, this.move), record);
      if (!finding.isAttempted) return undefined;

      // An attempt that version 0.2 has left open keeps its key.
      const timer = finding.timer!;
      const mayHaveSeed = timer.seed !== undefined || !this.data.row;
      const [stored] = mayHaveSeed ? await fromScheduler(store.read([seedName(about, storedName)])) : [];
      if (stored) timer.seed ??= null;
      const seed = !once && timer.seed || stored;

      this.error = timer.otherwise?.error;
      trace.isSilent = false;
      trace.timer &&= { ...trace.timer, attemptsLeft: this.move.attempts - 1 - failedAttempts(timer) };
      this.limit.start(this.move.timeoutMs, trace);
      return { effectKey: seed && digest("timer", seed, storedName) };
    });
  }

  #decide(name: string, about: About, before: Timer | undefined, record: Loaded): Finding {
    const [{ move, wakeUp }, { state }, now] = [this, record.current, this.now()];
    const nothing = { name, about, before, isAttempted: false };
    if (!startsFrom(move, state)) {
      checkStateIsKnown(move, record, before);
      return { ...nothing, timer: undefined };
    }
    const due = dueTime(move, record);
    const seen = withFacts(before, { about, state, due });
    if (!seen || due === null || !isLive(seen)) return { ...nothing, timer: seen };
    if (due > now) return { ...nothing, timer: { ...seen, ...!seen.attempts && newRound(), due } };

    const timer = withinLimit(seen, move);
    // The wait after a try is over as soon as the record can be read again.
    const isResting = !timer.tries && (timer.retryAt ?? 0) > now;
    // Which transition to call was decided before the row could be read.
    const isOtherCall = !!timer.otherwise !== !!(this.data.otherwise && move.otherwise);
    if (!isLive(timer) || isResting || isOtherCall || this.#hasLeftPlace) return { ...nothing, timer };

    const hadTheTurn = wakeUp.at >= due && (before?.wakeUp?.id ?? this.standsFor) === this.standsFor;
    if (this.#waking.hasDiedTwice && hadTheTurn) {
      return { ...nothing, timer: afterDeaths(timer, move, now), hasDeaths: true };
    }
    this.due = due;
    return { ...nothing, timer, isAttempted: true };
  }
}

/** Throws for a record that may only seem to have left the transition's `from`, because a deploy is under way. */
function checkStateIsKnown(
  { operation }: TimedTransition,
  { type, current }: Loaded,
  timer: Timer | undefined,
): void {
  const setFor = timer?.state && (type.renamedStates.get(timer.state) ?? timer.state);
  const fault = !type.lifecycle.definition.states.includes(current.state)
    ? `which is not a state of ${type.name}`
    : setFor === current.state && isLive(timer!) && `which is not in the \`from\` of ${operation.info.name}`;
  if (fault) {
    throw new ChatKitError(
      "ILLEGAL_TRANSITION",
      `The record is ${quote(current.state)}, ${fault} on this server`,
    );
  }
}
