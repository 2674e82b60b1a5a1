import { fieldsOf } from "../../../base/objects.ts";
import { ChatKitError } from "../../../contract/error.ts";
import type { Call, Follower, Loaded } from "../../call/call.ts";
import { asName } from "../../call/identity.ts";
import type { Attempt } from "../../scope/attempt.ts";
import type { Scheduler, StoredTimer } from "../../storage/scheduler.ts";
import { dueTime } from "./due.ts";
import { backupTimersFor, type Change, planFor, timerOf } from "./plan.ts";

/**
 * Stores the timers that follow from a write and its inner calls: in the write's transaction if it can, or else after
 * it. In that case backup timers come first, since the process may die before it has stored the real ones.
 */
export async function followWithTimers(
  outer: Call,
  record: Loaded | undefined,
  attempt: Attempt,
): Promise<Follower> {
  const { scheduler, workers } = outer.runtime;
  const joined = joinedScheduler(outer, attempt);
  const changes: Change[] = [];
  let hasTimerDue = false;

  async function store(into: Pick<Scheduler, "save">): Promise<void> {
    const plan = planFor(outer, changes);
    if (plan.timers.length || plan.notes.length) await into.save(plan);
    hasTimerDue = plan.timers.some(({ at }) => at <= Date.now());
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
        () =>
          changes.flatMap(({ call, record }) => backupTimersFor(outer, call, record, [record.current.state])),
      ),
    async afterWrite(isCertain): Promise<void> {
      if (!joined && isCertain) await store(scheduler);
      if (hasTimerDue) workers.forEach((alert) => alert());
    },
  };
}

/** The kit's scheduler inside an attempt's transaction, if it can join that. */
export function joinedScheduler(
  { runtime }: Call,
  { transaction }: Attempt,
): Pick<Scheduler, "save" | "note"> | undefined {
  return transaction?.connection ? runtime.scheduler.within?.(transaction.connection) : undefined;
}

function backupsBeforeExecute(call: Call, record: Loaded | undefined): StoredTimer[] {
  const { type, info } = call.operation;
  const id = record?.id ?? asName(fieldsOf(call.input).id);
  if (!type || id === undefined) return [];
  const states = record ? info.to ?? [record.current.state] : type.lifecycle.definition.states;
  return backupTimersFor(call, call, record ?? { type, id }, states);
}

async function saveBackups(
  { runtime: { hooks: { scheduler } }, trace }: Call,
  backups: () => StoredTimer[],
): Promise<void> {
  // The default scheduler dies with the process anyway.
  if (!scheduler) return;
  const timers = trace.during("timer", backups);
  try {
    if (timers.length) await scheduler.save({ timers, notes: [] });
  } catch (error) {
    trace.report(error, "timer");
    const message = "Timers are unavailable, and nothing was changed. Try again shortly.";
    throw new ChatKitError("UNAVAILABLE", message, { kind: "scheduler" });
  }
}

/** If a caller runs a transition that is due, that counts as the timer's run. */
function madeBy(call: Call, record: Loaded): Change["made"] {
  const timer = timerOf(call);
  if (timer) return { move: timer.move, due: timer.due };
  const move = record.type.timed.find((move) => move.operation.local === call.operation.local);
  try {
    const due = move ? dueTime(move, record) : null;
    return move && due !== null && due <= Date.now() ? { move, due } : undefined;
  } catch (error) {
    call.trace.report(error, "timer");
  }
}
