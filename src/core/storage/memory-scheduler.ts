import { Heap } from "../../base/heap.ts";
import { IN_MEMORY } from "./in-memory.ts";
import type { RowChange, Scheduler, TakenWakeUp } from "./scheduler.ts";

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
  const wakeUps = new Map<string, TakenWakeUp>();
  /** The wake-ups that nobody has taken, by their group. */
  const waiting = new Map<string, Heap<TakenWakeUp>>();
  /** When the lease of each taken wake-up ends. */
  const leases = new Map<TakenWakeUp, number>();
  const rows = new Map<string, RowChange>();
  const onAdd = new Set<() => void>();
  let sweepAtSize = 1000;

  function enqueue(wakeUp: TakenWakeUp): void {
    if (!waiting.has(wakeUp.group)) waiting.set(wakeUp.group, new Heap());
    waiting.get(wakeUp.group)!.add(wakeUp);
    wakeUps.set(wakeUp.id, wakeUp);
    for (const listener of onAdd) listener();
  }

  function earliest(now: number, skipped: string[]): TakenWakeUp | undefined {
    let found: TakenWakeUp | undefined;
    for (const [group, { first }] of waiting) {
      if (first && first.at <= now && !skipped.includes(group) && !(found && found.at <= first.at)) {
        found = first;
      }
    }
    return found;
  }

  function sweepRows(): void {
    for (const { name, keepUntil = Infinity } of rows.values()) if (keepUntil < Date.now()) rows.delete(name);
    sweepAtSize = Math.max(1000, rows.size * 2);
  }

  const scheduler: MemoryScheduler = {
    [IN_MEMORY]: true,
    [CONTENTS]: { isEmpty: () => wakeUps.size === 0, onAdd },
    leaseMs: LEASE_MS,
    read: (names) => names.map((name) => rows.get(name)?.value),
    write(changes): string[] {
      const allowed = changes.filter(({ name, expected }) => rows.get(name)?.value === expected);
      for (const change of allowed) {
        if (change.value === undefined) rows.delete(change.name);
        else rows.set(change.name, { ...change, expected: undefined });
      }
      if (rows.size >= sweepAtSize) sweepRows();
      return allowed.map(({ name }) => name);
    },
    list: (phases, after, limit) =>
      [...rows.values()].filter(({ name, phase }) =>
        name > after && phases.some((wanted) => wanted === phase)
      )
        .sort((a, b) => a.name < b.name ? -1 : 1).slice(0, limit).map(({ name, value }) => ({
          name,
          value: value!,
        })),
    add(added): void {
      for (const wakeUp of added) if (!wakeUps.has(wakeUp.id)) enqueue({ ...wakeUp, isRepeat: false });
    },
    take(limit, now, skipped): TakenWakeUp[] {
      for (const [wakeUp, until] of leases) {
        if (until <= Date.now() && leases.delete(wakeUp)) enqueue({ ...wakeUp, isRepeat: true });
      }
      const taken: TakenWakeUp[] = [];
      for (let next; taken.length < limit && (next = earliest(now, skipped)); taken.push(next)) {
        waiting.get(next.group)!.delete(next);
        leases.set(next, Date.now() + LEASE_MS);
      }
      return taken;
    },
    renew(ids): void {
      for (const wakeUp of ids.flatMap((id) => wakeUps.get(id) ?? [])) {
        if (leases.has(wakeUp)) leases.set(wakeUp, Date.now() + LEASE_MS);
      }
    },
    remove(ids): void {
      for (const wakeUp of ids.flatMap((id) => wakeUps.get(id) ?? [])) {
        wakeUps.delete(wakeUp.id);
        leases.delete(wakeUp);
        waiting.get(wakeUp.group)!.delete(wakeUp);
      }
    },
  };
  return scheduler;
}
