import { IN_MEMORY } from "./in-memory.ts";
import type { Scheduler, StoredTimer, TimerNote } from "./scheduler.ts";

const LEASE_MS = 15_000;

/** Where the memory scheduler tells a worker when there is no need to poll. */
export const CONTENTS: unique symbol = Symbol.for("@afford/chat-kit/scheduler-contents");

/** The scheduler that `memoryScheduler` returns, with the members that only the kit uses. */
export interface MemoryScheduler extends Scheduler {
  [IN_MEMORY]: true;
  [CONTENTS]: { isEmpty(): boolean; onAdd: Set<() => void> };
}

/** Creates the default scheduler, which serves one process. Its timers are lost when the process ends. */
export function memoryScheduler(): Scheduler {
  /** Sorted with the latest first, so that the next timer can be popped off the end. */
  const waiting: StoredTimer[] = [];
  const taken = new Map<string, { timer: StoredTimer; until: number }>();
  const ids = new Set<string>();
  const notes = new Map<string, TimerNote>();
  const onAdd = new Set<() => void>();
  let sweepAtSize = 1000;

  function add(timer: StoredTimer): void {
    let [low, high] = [0, waiting.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (waiting[middle].at > timer.at) low = middle + 1;
      else high = middle;
    }
    waiting.splice(low, 0, timer);
    ids.add(timer.id);
    for (const listener of onAdd) listener();
  }

  function sweepNotes(): void {
    for (const { name, keepUntil = Infinity } of notes.values()) {
      if (keepUntil < Date.now()) notes.delete(name);
    }
    sweepAtSize = Math.max(1000, notes.size * 2);
  }

  const scheduler: MemoryScheduler = {
    [IN_MEMORY]: true,
    [CONTENTS]: { isEmpty: () => ids.size === 0, onAdd },
    leaseMs: LEASE_MS,
    save(changes): void {
      for (const note of changes.notes) {
        if (note.value === null) notes.delete(note.name);
        else notes.set(note.name, note);
      }
      if (notes.size >= sweepAtSize) sweepNotes();
      for (const timer of changes.timers) if (!ids.has(timer.id)) add(timer);
    },
    note: (name) => notes.get(name)?.value ?? undefined,
    take(limit, now): StoredTimer[] {
      for (const { timer, until } of taken.values()) {
        if (until <= Date.now() && taken.delete(timer.id)) add(timer);
      }
      const due: StoredTimer[] = [];
      while (due.length < limit && waiting.length && waiting.at(-1)!.at <= now) due.push(waiting.pop()!);
      for (const timer of due) taken.set(timer.id, { timer, until: Date.now() + LEASE_MS });
      return due;
    },
    renew(renewed): void {
      for (const id of renewed) {
        const lease = taken.get(id);
        if (lease) lease.until = Date.now() + LEASE_MS;
      }
    },
    finish(id): void {
      if (taken.delete(id)) ids.delete(id);
    },
  };
  return scheduler;
}
