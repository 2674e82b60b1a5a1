// Changes tasks in the scheduler. Two rules keep a task from being lost, whatever the clocks say and wherever a
// process dies. A row is only replaced if nobody has written it since it was read. And whoever writes a row adds its
// wake-up again, before any other wake-up of that row is removed.
import type { Awaitable } from "../../../base/awaitable.ts";
import { answerWithin } from "../../../base/timers.ts";
import type { Runtime } from "../../call/call.ts";
import { Trace } from "../../call/trace.ts";
import type { Attempt } from "../../scope/attempt.ts";
import type { RowChange, SchedulerWrites, WakeUp } from "../../storage/scheduler.ts";
import type { About, Task } from "./task.ts";

/** What a wake-up says. Later releases must read it, so fields may only be added. */
export interface WakeUpData extends About {
  /** The name of its task's row. One from `wake` or from version 0.2 has none, and only names a record. */
  row?: string;
  /** It is for the transition's `otherwise`. */
  otherwise?: true;
  /** The id of the wake-up that it stands in for, since that one could not be dealt with. */
  copyOf?: string;
}

/** A row's next value, and what that means for its wake-ups. */
export interface Next extends Pick<RowChange, "value" | "phase" | "keepUntil"> {
  wakeUp?: WakeUp;
  /** The id of a wake-up that the row no longer needs. */
  replaced?: string;
}

/** Works out a row's next value from the stored one, or returns undefined to leave it. It may be called again. */
export type Update = (stored: string | undefined) => Next | undefined;

/** What is left to do once some rows' changes have been committed. */
export interface Updated {
  replaced: string[];
  hasWorkNow: boolean;
}

const ANSWER_MS = 9000;

/** Each round that fails has lost to another writer of the same row, so few are ever needed. */
const MAX_ROUNDS = 50;

/** Waits for the scheduler, but not for a connection that has gone silent. */
export function fromScheduler<T>(answer: Awaitable<T>): Awaitable<T> {
  return answerWithin(ANSWER_MS, "scheduler", answer);
}

/** The kit's scheduler inside an attempt's transaction, if it can join that. */
export function joinedScheduler(
  { scheduler }: Runtime,
  { transaction }: Attempt,
): SchedulerWrites | undefined {
  return transaction?.connection ? scheduler.within?.(transaction.connection) : undefined;
}

/** Updates rows by their names, and adds their wake-ups. `known` has the values that have been read already. */
export async function updateRows(
  store: SchedulerWrites,
  updates: Map<string, Update>,
  known: ReadonlyMap<string, string | undefined> = new Map(),
): Promise<Updated> {
  const made: Next[] = [];
  let [names, values] = [[...updates.keys()], new Map(known)];
  for (let round = 0; names.length; round++) {
    if (round === MAX_ROUNDS) throw new Error("Cannot update a timer: its row keeps changing");
    const unread = names.filter((name) => !values.has(name));
    const read = unread.length ? await fromScheduler(store.read(unread)) : [];
    unread.forEach((name, index) => values.set(name, read[index]));

    const changes = names.flatMap((name) => {
      const next = updates.get(name)!(values.get(name));
      return next && (next.value ?? values.get(name)) !== undefined
        ? { name, expected: values.get(name), ...next }
        : [];
    });
    const written = new Set(changes.length ? await fromScheduler(store.write(changes)) : []);
    made.push(...changes.filter(({ name }) => written.has(name)));
    [names, values] = [changes.map(({ name }) => name).filter((name) => !written.has(name)), new Map()];
  }
  const wakeUps = made.flatMap(({ wakeUp }) => wakeUp ?? []);
  if (wakeUps.length) await fromScheduler(store.add(wakeUps));
  return {
    replaced: made.flatMap(({ replaced }) => replaced ?? []),
    hasWorkNow: wakeUps.some(({ at }) => at <= Date.now()),
  };
}

/** Does what follows the commit of some rows. `running` is the wake-up that its worker will remove. Never rejects. */
export async function afterUpdate(
  runtime: Runtime,
  { replaced, hasWorkNow }: Updated,
  running?: string,
): Promise<void> {
  if (hasWorkNow) runtime.workers.forEach((alert) => alert());
  const ids = replaced.filter((id) => id !== running);
  try {
    if (ids.length) await fromScheduler(runtime.scheduler.remove(ids));
  } catch (error) {
    // They will fire, and find nothing to do.
    new Trace(runtime.hooks).report(error, "timer");
  }
}

/** When a task is to be looked at. */
export interface Schedule {
  /** Undefined if it needs no wake-up. */
  at: number | undefined;
  now: number;
  /** The id of a wake-up that can't be kept, such as the one that is running. */
  spent?: string;
}

/**
 * The row for a task, or for none. An earlier wake-up is kept, so edits that put a time off add nothing: that wake-up
 * will find the later time.
 */
export function rowOf(
  name: string,
  before: Task | undefined,
  task: Task | undefined,
  { at, now, spent }: Schedule,
): Next {
  const old = before?.wakeUp;
  if (!task) return { value: undefined, replaced: old?.id };
  const time = at === undefined ? undefined : Math.max(at, now);
  // A wake-up has its own copy of what `system` is told.
  const isKept = old && time !== undefined && old.at <= time && old.id !== spent &&
    before.about.tenant === task.about.tenant;
  const wakeUp = isKept ? old : time === undefined ? undefined : { id: crypto.randomUUID(), at: time };
  const data: WakeUpData = { ...task.about, row: name, otherwise: task.otherwise ? true : undefined };
  return {
    // The nonce makes each write differ, so that a worker can't undo one with what it had read before.
    value: JSON.stringify({ ...task, wakeUp, nonce: Math.random().toString(36).slice(2, 10) }),
    phase: task.phase,
    wakeUp: wakeUp && wakeUpFor(data, wakeUp.at, wakeUp.id),
    replaced: isKept ? undefined : old?.id,
  };
}

/** A wake-up with this data. */
export function wakeUpFor(data: WakeUpData, at: number, id: string = crypto.randomUUID()): WakeUp {
  return { id, at, group: groupOf(data), data: JSON.stringify(data) };
}

/** The group of a task's wake-ups. */
export function groupOf({ resource, move, isSubscriber }: About): string {
  return isSubscriber ? `subscriber ${move}` : `${resource}_${move}`;
}

/** Adds a wake-up in place of one that could not be dealt with. The caller then removes that one. */
export async function postpone({ scheduler }: Runtime, wakeUp: WakeUp, at: number): Promise<void> {
  const data: WakeUpData = { copyOf: wakeUp.id, ...JSON.parse(wakeUp.data) };
  await fromScheduler(scheduler.add([wakeUpFor(data, at)]));
}
