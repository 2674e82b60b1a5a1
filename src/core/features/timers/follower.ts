// What a write means for the timers of the records that it changes.
import { fieldsOf } from "../../../base/objects.ts";
import { ChatKitError } from "../../../contract/error.ts";
import type { Call, Follower, Loaded, Target } from "../../call/call.ts";
import { asName } from "../../call/identity.ts";
import { Trace } from "../../call/trace.ts";
import type { TimedTransition } from "../../declare/operation.ts";
import type { Attempt } from "../../scope/attempt.ts";
import { isInMemory } from "../../storage/in-memory.ts";
import type { SchedulerWrites } from "../../storage/scheduler.ts";
import { aboutRecord } from "../work/about.ts";
import { afterUpdate, joinedScheduler, rowOf, type Update, type Updated, updateRows } from "../work/rows.ts";
import { type About, isLive, newRound } from "../work/task.ts";
import { dueTime, startsFrom } from "./due.ts";
import {
  newTimer,
  readTimer,
  removalName,
  removalRow,
  type Timer,
  timerName,
  timerRow,
  wakeTime,
  withFacts,
} from "./timer.ts";
import { TimerRun } from "./timer-run.ts";

/** A backup is looked at when its write has probably ended. */
const BACKUP_MS = 1000;

/** A new record has no lock to wait on, so its backup waits this long for the record to appear. */
const TENTATIVE_MS = 60_000;

/** What one `execute` did to one record. */
interface Change {
  readonly call: Call;
  /** The record as it is afterwards. */
  readonly record: Loaded;
  /** The state before, or null for a new record. */
  readonly from: string | null;
  /** The timed transition that this change ran, and the time that it was due. */
  readonly made: { move: TimedTransition; due: number } | undefined;
}

/**
 * Stores the timers that follow from a write and its inner calls: in the write's transaction if it can, or else after
 * it. In that case a backup comes first, since the process may die in between.
 */
export async function followWithTimers(
  outer: Call,
  record: Loaded | undefined,
  attempt: Attempt,
): Promise<Follower> {
  const { runtime } = outer;
  const joined = joinedScheduler(runtime, attempt);
  const run = runOf(outer);
  const changes: Change[] = [];
  let updated: Updated | undefined;

  async function store(into: SchedulerWrites): Promise<void> {
    // A commit may free the record's lock, and another process may then store its timers before this one does.
    const mayBeLate = !joined && !!attempt.transaction && !isInMemory(runtime.scheduler);
    updated = await updateRows(into, updatesFor(outer, changes, mayBeLate), run?.rows);
  }

  if (!attempt.transaction) await saveBackups(outer, () => backupsBeforeExecute(outer, record));
  return {
    step: "timer",
    track(call, before): ((after: Loaded) => void) | undefined {
      if (!call.operation.type?.timed.length) return undefined;
      const [from, made] = [before?.current.state ?? null, before && madeBy(call, before)];
      return (record) => changes.push({ call, record, from, made });
    },
    beforeCommit: () =>
      joined ? store(joined) : saveBackups(
        outer,
        () => changes.flatMap(({ call, record }) => backupsFor(outer, call, record, [record.current.state])),
      ),
    async afterWrite(isCertain): Promise<void> {
      if (!isCertain) return;
      if (!joined) await store(runtime.scheduler);
      await afterUpdate(runtime, updated!, run?.wakeUp.id);
    },
  };
}

/** The update of each row that some changes concern. */
function updatesFor(outer: Call, changes: Change[], mayBeLate: boolean): Map<string, Update> {
  const run = runOf(outer);
  const updates = new Map<string, Update>();
  const steps = new Map<string, ((timer: Timer | undefined) => Timer | undefined)[]>();

  for (const change of changes) {
    const { call, record, from } = change;
    const { removes } = call.operation.info;
    for (const move of record.type.timed) {
      const about = aboutOf(outer, call, record, move);
      if (removes) updates.set(removalName(about), removalRow);
      else if (!startsFrom(move, from) && !startsFrom(move, record.current.state)) continue;

      const name = timerName(about);
      steps.set(name, [...steps.get(name) ?? [], removes ? () => undefined : stepFor(change, move, about)]);
      updates.set(name, (value) => {
        const before = readTimer(value, about, move);
        const timer = steps.get(name)!.reduce((timer, step) => step(timer), before);
        const schedule = { now: run?.now() ?? outer.runtime.now(), spent: run?.standsFor };
        if (!mayBeLate || removes || !before || timer && isLive(timer)) {
          return timerRow(name, before, timer, schedule);
        }
        // Only a worker may end this timer, when it has seen the record under its lock.
        return rowOf(name, before, timer ?? { ...before, ...newRound() }, { ...schedule, at: 0 });
      });
    }
  }
  return updates;
}

/** What one change does to one timer. */
function stepFor(
  change: Change,
  move: TimedTransition,
  about: About,
): (timer: Timer | undefined) => Timer | undefined {
  const { call, record: { current: { state } }, from, made } = change;
  if (!startsFrom(move, state)) return () => undefined;
  const facts = { about, state, due: dueOrNow(change, move, about) };
  // The record may have left the state outside the kit, so entering it always starts afresh.
  if (!startsFrom(move, from)) return () => withFacts(undefined, facts);
  if (made?.move !== move) return (timer) => withFacts(timer, facts);

  const isDeclaredLoop = call.operation.info.name === move.operation.info.name && call.operation.info.to;
  const isDone = !isDeclaredLoop && facts.due !== null && facts.due <= made.due;
  return () =>
    isDone ? { ...newTimer(about), phase: "done", state, due: made.due } : withFacts(undefined, facts);
}

/** A `due` that throws must not fail a write that was made. A worker asks it again. */
function dueOrNow(
  { call, record }: Change,
  move: TimedTransition,
  { resource, id, tenant }: About,
): number | null {
  try {
    return dueTime(move, record);
  } catch (error) {
    const trace = new Trace(call.runtime.hooks, move.operation.info.name);
    Object.assign(trace, { timer: { resource, id, tenant } }).report(error, "timer");
    return 0;
  }
}

/** If a caller runs a transition that is due, that counts as the timer's run. */
function madeBy(call: Call, record: Loaded): Change["made"] {
  const run = runOf(call);
  if (run) return { move: run.move, due: run.due };
  const move = record.type.timed.find((move) => move.operation.local === call.operation.local);
  try {
    const due = move ? dueTime(move, record) : null;
    return move && due !== null && due <= call.runtime.now() ? { move, due } : undefined;
  } catch (error) {
    call.trace.report(error, "timer");
  }
}

function backupsBeforeExecute(call: Call, record: Loaded | undefined): [string, Update][] {
  const { type, info } = call.operation;
  const id = record?.id ?? asName(fieldsOf(call.input).id);
  if (!type || id === undefined) return [];
  const states = record ? info.to ?? [record.current.state] : type.lifecycle.definition.states;
  return backupsFor(call, call, record ?? { type, id }, states);
}

/** Makes sure that a worker soon looks at each timer that a write may set, if it ends in one of these states. */
function backupsFor(outer: Call, call: Call, target: Target, states: readonly string[]): [string, Update][] {
  // The timer that is running this transition comes back by itself if its worker dies.
  const moves = target.type.timed.filter((move) =>
    !call.operation.info.removes && move !== runOf(call)?.move &&
    states.some((state) => startsFrom(move, state))
  );
  return moves.map((move) => {
    const about = aboutOf(outer, call, target, move);
    const name = timerName(about);
    return [name, (value) => {
      const [before, now] = [readTimer(value, about, move), outer.runtime.now()];
      const timer = before ??
        { ...newTimer(about), due: now + BACKUP_MS, tentativeUntil: now + TENTATIVE_MS };
      return rowOf(name, before, timer, { at: Math.min(wakeTime(timer) ?? Infinity, now + BACKUP_MS), now });
    }];
  });
}

async function saveBackups({ runtime, trace }: Call, backups: () => [string, Update][]): Promise<void> {
  // The default scheduler dies with the process anyway.
  if (!runtime.hooks.scheduler) return;
  const updates = new Map(trace.during("timer", backups));
  try {
    await afterUpdate(runtime, await updateRows(runtime.scheduler, updates));
  } catch (error) {
    trace.report(error, "timer");
    const message = "Timers are unavailable, and nothing was changed. Try again shortly.";
    throw new ChatKitError("UNAVAILABLE", message, { kind: "scheduler" });
  }
}

function aboutOf(outer: Call, call: Call, record: Target | Loaded, move: TimedTransition): About {
  return { ...aboutRecord(outer, call, record), move: move.operation.storedName };
}

/** The run of the timer that makes a call, if one does. */
function runOf({ mode }: Call): TimerRun | undefined {
  return mode.name === "timer" && mode.timer instanceof TimerRun ? mode.timer : undefined;
}
