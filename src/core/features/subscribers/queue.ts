// One record's events for one subscriber wait in a queue of the scheduler's rows. Writers change only its end, and the
// worker only its task, so a long delivery causes no serialization failure in a write. The queue's wake-up is added
// with its first event, and only the worker that has that wake-up delivers. Later releases must read these rows.
import { digest } from "../../../base/digest.ts";
import type { WriteEvent } from "../../declare/subscribers.ts";
import { recordName } from "../../storage/history-store.ts";
import type { RowChange, SchedulerWrites, WakeUp } from "../../storage/scheduler.ts";
import { fromScheduler, wakeUpFor } from "../work/rows.ts";
import type { About, Task } from "../work/task.ts";

/** The end of a queue. This row exists for as long as the queue has events. */
export interface QueueEnd {
  /** Tells this queue from an earlier one of the same record. It is also the id of its first wake-up. */
  id: string;
  /** The number that its next event will have. */
  next: number;
  /** It was made outside a transaction, so a crash may have kept its wake-up from being added. */
  isUnsure?: true;
}

/** The task of a queue. It is stored only once an event has failed, or another one is waiting behind it. */
export interface Delivery extends Task {
  /** The id of its queue. */
  queue: string;
  /** The number of the event that is next to be delivered. */
  first: number;
}

/** An event, and the queue that it belongs in. */
export interface Addressed {
  about: About;
  event: WriteEvent;
  /** When it may be delivered. */
  at: number;
}

/** Each try that fails has lost to another writer of the same queue, so few are ever needed. */
const MAX_FAILURES = 50;

/** The name of the row of a queue's task, which is also the id of its failure. */
function deliveryName({ resource, id, idScope, move }: About): string {
  return digest("delivery", recordName({ resource, id, idScope }), move);
}

/** The name of the row of a queue's end. */
export function endName(delivery: string): string {
  return digest("end", delivery);
}

/** The name of an event's row. */
export function eventName(queue: string, number: number): string {
  return digest("event", queue, number);
}

/** Adds events to their queues, in order. It removes each from `events` once it is stored, so it can be called again. */
export async function enqueue(store: SchedulerWrites, events: Addressed[], isJoined: boolean): Promise<void> {
  const nameOf = new Map(events.map((one) => [one, endName(deliveryName(one.about))]));
  const ends = new Map<string, string | undefined>();
  for (let failures = 0; events.length;) {
    if (failures >= MAX_FAILURES) throw new Error("Cannot store an event: its queue keeps changing");
    // Each turn stores the earliest event of each queue.
    const turn = new Map(events.toReversed().map((one) => [nameOf.get(one)!, one]));
    const unread = [...turn.keys()].filter((name) => !ends.has(name));
    const read = unread.length ? await fromScheduler(store.read(unread)) : [];
    unread.forEach((name, index) => ends.set(name, read[index]));

    const tries = [...turn].map(([name, one]) => tryFor(one, name, ends.get(name), isJoined));
    const written = new Set(
      await fromScheduler(store.write(tries.flatMap(({ event, end }) => [event, end]))),
    );
    const wakeUps = tries.flatMap(({ end, wakeUp }) => written.has(end.name) && wakeUp || []);
    if (wakeUps.length) await fromScheduler(store.add(wakeUps));

    const before = events.length;
    for (const { one, event, end } of tries) {
      if (written.has(end.name)) ends.set(end.name, end.value);
      else ends.delete(end.name);
      if (!written.has(event.name)) continue;
      if (written.has(end.name)) events.splice(events.indexOf(one), 1);
      // The worker has just ended that queue, so nothing leads to this row.
      else await fromScheduler(store.write([{ name: event.name, expected: event.value, value: undefined }]));
    }
    if (events.length === before) failures++;
  }
}

/** The changes that put an event at the end of its queue, or begin the queue with it. */
function tryFor(
  one: Addressed,
  name: string,
  stored: string | undefined,
  isJoined: boolean,
): { one: Addressed; event: RowChange; end: RowChange; wakeUp: WakeUp | undefined } {
  const end: QueueEnd = stored
    ? JSON.parse(stored)
    : { id: crypto.randomUUID(), next: 0, isUnsure: isJoined ? undefined : true };
  return {
    one,
    event: {
      name: eventName(end.id, end.next),
      expected: undefined,
      value: JSON.stringify(one.event),
      phase: "event",
    },
    end: { name, expected: stored, value: JSON.stringify({ ...end, next: end.next + 1 }), phase: "queue" },
    wakeUp: !stored || end.isUnsure
      ? wakeUpFor({ ...one.about, row: deliveryName(one.about) }, one.at, end.id)
      : undefined,
  };
}
