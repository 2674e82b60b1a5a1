// Deals with one wake-up of a queue: hands its events to their subscriber, in order, until one fails.
import { quote } from "../../../base/text.ts";
import { ChatKitError } from "../../../contract/error.ts";
import type { Runtime, Waking } from "../../call/call.ts";
import { createLog } from "../../call/log.ts";
import { refusalFor, Trace } from "../../call/trace.ts";
import type { PreparedSubscriber } from "../../declare/subscribers.ts";
import type { RowChange, TakenWakeUp } from "../../storage/scheduler.ts";
import { AttemptSignal } from "../work/attempt-signal.ts";
import { afterDeaths, death } from "../work/deaths.ts";
import { parkedError } from "../work/failure-resource.ts";
import {
  afterUpdate,
  fromScheduler,
  type Next,
  rowOf,
  updateRows,
  type WakeUpData,
  wakeUpFor,
} from "../work/rows.ts";
import { afterAttempt, afterTry, newRound, withinLimit } from "../work/task.ts";
import { type Delivery, endName, eventName, type QueueEnd } from "./queue.ts";

/** After this many events a queue goes to the back of the line, so that a long one holds up no other. */
const EVENTS_PER_TURN = 50;

/** Delivers the events of the queue that a wake-up is for. If it rejects, the wake-up comes back. */
export async function deliverEvents(runtime: Runtime, wakeUp: TakenWakeUp, waking: Waking): Promise<void> {
  const { scheduler, subscribers } = runtime;
  const { row, copyOf: standsFor = wakeUp.id, ...about }: WakeUpData = JSON.parse(wakeUp.data);
  const [name, subscriber] = [row!, subscribers.get(about.move)];
  const [stored, firstEnd] = await fromScheduler(scheduler.read([name, endName(name)]));
  const found: Delivery | undefined = stored && JSON.parse(stored);
  let storedEnd = firstEnd;

  /** Stores how far the queue has come, and returns whether it did. */
  async function save(task: Delivery | undefined, at?: number): Promise<boolean> {
    const schedule = { at, now: waking.now(), spent: standsFor };
    let isSaved = false;
    function update(value: string | undefined): Next | undefined {
      const before: Delivery | undefined = value && JSON.parse(value);
      const hasTheTurn = before?.wakeUp?.id === standsFor;
      // The worker of an earlier queue of this record may still have been clearing up.
      const isFirstRow = !!task && task.queue !== found?.queue && task.queue !== before?.queue;
      // What an operator has decided during an attempt stands, unless the attempt has succeeded.
      isSaved = value === stored || isFirstRow || hasTheTurn && task?.first !== before.first;
      if (isSaved) return rowOf(name, before, task, schedule);
      return hasTheTurn ? rowOf(name, before, before, { ...schedule, at: 0 }) : undefined;
    }
    await afterUpdate(
      runtime,
      await updateRows(scheduler, new Map([[name, update]]), new Map([[name, stored]])),
      wakeUp.id,
    );
    return isSaved;
  }

  if (!storedEnd) return void await save(undefined);
  let end: QueueEnd = JSON.parse(storedEnd);
  let task = found?.queue === end.id
    ? found
    : { about, ...newRound(), queue: end.id, first: 0, wakeUp: { id: end.id, at: 0 } };
  if (task.wakeUp?.id !== standsFor) {
    // Another wake-up has the turn, or the task is parked. A crash may have kept that wake-up from being added.
    if (task.wakeUp) {
      await fromScheduler(scheduler.add([wakeUpFor({ ...about, row }, task.wakeUp.at, task.wakeUp.id)]));
    }
    return;
  }

  let { hasDiedTwice } = waking;
  for (let count = 0; count < EVENTS_PER_TURN; count++) {
    const event = eventName(end.id, task.first);
    const [value] = await fromScheduler(scheduler.read([event]));
    if (waking.signal?.aborted) return;
    // An event is missing if a worker died after it had been delivered.
    if (value !== undefined && task.phase !== "dismissed") {
      const trace = traceFor(runtime, task);
      const failed = await attempt(runtime, trace, subscriber, task, value, { ...waking, hasDiedTwice });
      hasDiedTwice = false;
      if (failed) {
        if (waking.signal?.aborted) return; // the worker has handed the wake-up back
        const isParked = failed.phase === "parked";
        if (await save(failed, isParked ? undefined : failed.retryAt) && isParked) {
          const what = `an event of ${about.resource} ${quote(about.id)} for ${about.move}`;
          trace.report(parkedError(runtime, name, what, failed), "subscriber");
        }
        return;
      }
    }

    const wasFailing = !!task.failure;
    task = { ...task, ...newRound(), first: task.first + 1 };
    const changes: RowChange[] = value === undefined
      ? []
      : [{ name: event, expected: value, value: undefined }];
    const isLast = task.first >= end.next;
    if (isLast) changes.push({ name: endName(name), expected: storedEnd, value: undefined });
    const written = changes.length ? await fromScheduler(scheduler.write(changes)) : [];
    if (written.includes(endName(name))) return void await save(undefined);
    if (isLast) {
      // A write has added to the queue meanwhile.
      [storedEnd] = await fromScheduler(scheduler.read([endName(name)]));
      if (!storedEnd || (end = JSON.parse(storedEnd)).id !== task.queue) return;
    }
    if (wasFailing) break;
  }
  await save(task, 0);
}

function traceFor({ hooks }: Runtime, { about: { resource, id, tenant, move } }: Delivery): Trace {
  return Object.assign(new Trace(hooks), { subscriber: move, timer: { resource, id, tenant } });
}

/** Hands an event to its subscriber. Returns the task as it is after a failure, or undefined after a success. */
async function attempt(
  { hooks }: Runtime,
  trace: Trace,
  subscriber: PreparedSubscriber | undefined,
  task: Delivery,
  event: string,
  { now, signal, hasDiedTwice }: Waking,
): Promise<Delivery | undefined> {
  if (!subscriber) {
    const refusal = new ChatKitError("NOT_FOUND", `This server has no subscriber ${quote(task.about.move)}`);
    trace.report(refusal, "subscriber");
    return afterTry(task, refusal, now());
  }
  // A deploy may have lowered the number of attempts.
  if (withinLimit(task, subscriber).phase === "parked") return withinLimit(task, subscriber);
  if (hasDiedTwice) {
    trace.report(death(), "subscriber");
    return afterDeaths(task, subscriber, now());
  }

  trace.timer!.attemptsLeft = subscriber.attempts - 1 - task.attempts;
  const limit = new AttemptSignal(signal);
  try {
    const log = createLog(
      hooks.logger,
      { callId: trace.callId, capability: subscriber.name },
      (error) => trace.report(error, "log"),
    );
    limit.start(subscriber.timeoutMs, trace);
    await subscriber.declared.handle(JSON.parse(event), { ctx: hooks.ctx, signal: limit.signal, log });
  } catch (thrown) {
    if (signal?.aborted) return task;
    if (ChatKitError.is(thrown)) trace.report(thrown, "subscriber");
    return afterAttempt(task, refusalFor(trace, thrown, "subscriber"), subscriber, now());
  } finally {
    limit.end();
  }
}
