// Works out what a write means for its record's timers.
import type { Call, Loaded, Target, TimerControl } from "../../call/call.ts";
import { asName, idScopeOf, recordKeyOf, tenantOf } from "../../call/identity.ts";
import type { RecordType, TimedTransition } from "../../declare/operation.ts";
import { dueTime, startsFrom } from "./due.ts";
import { removalNote, type Round, roundNote } from "./notes.ts";
import type { StoredTimer, TimerNote } from "../../storage/scheduler.ts";
import { timerFor, type WakeUp } from "./wake-up.ts";

/** A backup timer fires when its write has probably ended. A new record has no lock to wait on, so it gets two. */
const BACKUP_DELAYS_MS = { changed: [1000], created: [1000, 60_000] };

/** What one `execute` did to one record. */
export interface Change {
  readonly call: Call;
  /** The record as it is afterwards. */
  readonly record: Loaded;
  /** The state before, or null for a new record. */
  readonly from: string | null;
  /** The timed transition that this change ran, and the time that it was due. */
  readonly made: { move: TimedTransition; due: number } | undefined;
}

/** What to give a scheduler. */
export interface Plan {
  timers: StoredTimer[];
  notes: TimerNote[];
}

/** The timers and notes that follow from the changes of one outermost call. */
export function planFor(outer: Call, changes: Change[]): Plan {
  const now = timerOf(outer)?.now() ?? Date.now();
  const timers = new Map<string, StoredTimer>();
  const notes = new Map<string, TimerNote>();
  const keep = (note: TimerNote): unknown => notes.set(note.name, note);

  for (const change of changes) {
    const { call, record } = change;
    const key = recordKeyOf(record, call.principal);
    const { removes } = call.operation.info;
    if (removes && record.type.timed.length) keep(removalNote(key));
    for (const move of record.type.timed) {
      const due = removes ? null : dueOrNow(change, move);
      const round = roundAfter(change, move, due);
      if (round !== undefined) keep(roundNote(key, move.operation.local, round));
      if (due === null || round?.endedFor !== undefined) continue;
      const timer = timerFor(wakeUpFor(outer, call, record, move), due, now);
      timers.set(timer.id, timer);
    }
  }
  return { timers: [...timers.values()], notes: [...notes.values()] };
}

/**
 * The backup timers for a write that may end in these states, in case its process dies before it saves the
 * real ones.
 */
export function backupTimersFor(
  outer: Call,
  call: Call,
  target: Target,
  states: readonly string[],
): StoredTimer[] {
  const { info, kind } = call.operation;
  const now = Date.now();
  return target.type.timed
    // The timer that is running this transition comes back by itself if its worker dies.
    .filter((move) =>
      !info.removes && move !== timerOf(call)?.move && states.some((state) => startsFrom(move, state))
    )
    .flatMap((move) => {
      const wakeUp: WakeUp = { ...wakeUpFor(outer, call, target, move), precaution: true };
      return BACKUP_DELAYS_MS[kind.onlyAdds ? "created" : "changed"].map((ms) =>
        timerFor(wakeUp, now + ms, now)
      );
    });
}

/** A `due` that throws must not fail a write that was made. A wake-up asks it again until it answers. */
function dueOrNow({ call, record }: Change, move: TimedTransition): number | null {
  try {
    return dueTime(move, record);
  } catch (error) {
    call.trace.report(error, "timer");
    return 0;
  }
}

/** What a change leaves of a transition's round. Null forgets it, and undefined keeps it as it is. */
function roundAfter(
  { call, record, from, made }: Change,
  move: TimedTransition,
  due: number | null,
): Round | null | undefined {
  const { info } = call.operation;
  const wasOpen = startsFrom(move, from);
  const isOpen = !info.removes && startsFrom(move, record.current.state);
  // A round ends when the record leaves the state. It is also cleared on entry, in case the record left
  // outside the kit.
  if (wasOpen !== isOpen) return isOpen && move.operation.once ? undefined : null;
  if (made?.move !== move) return undefined;
  const isDeclaredLoop = info.name === move.operation.info.name && info.to;
  return !isDeclaredLoop && due !== null && due <= made.due ? { endedFor: made.due } : null;
}

function wakeUpFor(outer: Call, call: Call, record: Target | Loaded, move: TimedTransition): WakeUp {
  const { type, id } = record;
  const idScope = idScopeOf(type, call.principal) ?? undefined;
  const own = "current" in record ? asName(record.current.tenant) : undefined;
  const tenant = own ?? callersTenant(outer, call, type, idScope);
  return { resource: type.name, id, move: move.operation.local, tenant, idScope };
}

/** The tenant of a timer whose record names none. A timer that sets another one passes its own tenant on. */
function callersTenant(
  outer: Call,
  { runtime: { hooks }, principal }: Call,
  type: RecordType,
  idScope?: string,
): string | undefined {
  const timer = timerOf(outer);
  if (timer && principal === outer.principal && outer.target?.type === type) return timer.tenant;
  return hooks.tenant ? tenantOf(hooks, principal) ?? idScope ?? timer?.tenant : idScope;
}

/** The timer that makes a call, if one does. */
export function timerOf({ mode }: Call): TimerControl | undefined {
  return mode.name === "timer" ? mode.timer : undefined;
}
