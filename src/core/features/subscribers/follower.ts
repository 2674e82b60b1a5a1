// Makes the events of a write and its inner calls.
import { toJson } from "../../../base/json.ts";
import { quote } from "../../../base/text.ts";
import { sleep } from "../../../base/timers.ts";
import type { Call, Follower, Loaded } from "../../call/call.ts";
import { asVersion, shownName } from "../../call/identity.ts";
import type { WriteEvent } from "../../declare/subscribers.ts";
import { now } from "../../results/envelope.ts";
import type { Attempt } from "../../scope/attempt.ts";
import { aboutRecord } from "../work/about.ts";
import { joinedScheduler } from "../work/rows.ts";
import { type Addressed, enqueue } from "./queue.ts";

/** The pauses between tries to store the events of a write that has been made already. */
const RETRY_MS = [100, 400, 1500, 3000];

/** Stores a write's events: in its transaction if the scheduler can join that, or else right after it. */
export function followWithEvents(outer: Call, _record: Loaded | undefined, attempt: Attempt): Follower {
  const { runtime } = outer;
  /** The events of each call. They are in the order in which the calls ended, so the last is the latest. */
  const calls: { events?: Promise<Addressed[]> }[] = [];
  const allEvents = async (): Promise<Addressed[]> =>
    (await Promise.all(calls.map(({ events }) => events ?? []))).flat();
  let isStored = false;

  async function storeAfterwards(events: Addressed[]): Promise<void> {
    for (const pause of RETRY_MS) {
      try {
        return await enqueue(runtime.scheduler, events, false);
      } catch {
        await sleep(pause);
      }
    }
    await enqueue(runtime.scheduler, events, false).catch((cause) => {
      const lost = events.map(({ about, event }) =>
        `${event.capability} of ${quote(about.id)} for ${about.move}`
      );
      throw new Error(`Cannot store these events, so they are lost: ${lost.join(", ")}`, { cause });
    });
  }

  return {
    step: "subscriber",
    track(call, before): ((after: Loaded) => void) | undefined {
      const names = [...runtime.subscribers.values()].filter(({ on }) => on.has(call.operation.info.name))
        .map(({ name }) => name);
      if (!names.length) return undefined;
      const from = before?.current.state ?? null;
      // A new record's first event is its creation, also if that makes inner calls on it.
      const early = before ? undefined : calls.push({}) - 1;
      return (after) => calls[early ?? calls.length] = { events: eventsOf(outer, call, after, from, names) };
    },
    async beforeCommit(): Promise<void> {
      const joined = calls.length ? joinedScheduler(runtime, attempt) : undefined;
      if (joined) await enqueue(joined, await allEvents(), true);
      isStored = !!joined;
    },
    async afterWrite(isCertain): Promise<void> {
      if (!calls.length) return;
      if (isCertain && !isStored) await storeAfterwards(await allEvents());
      runtime.workers.forEach((alert) => alert());
    },
  };
}

/** One event for each subscriber. The record is read at once, since a later call may change it in place. */
function eventsOf(
  outer: Call,
  call: Call,
  after: Loaded,
  from: string | null,
  subscribers: string[],
): Promise<Addressed[]> {
  const { runtime: { hooks }, operation: { info, view }, principal, trace } = call;
  const [record, { state, version }] = [aboutRecord(outer, call, after), after.current];
  const fields = toJson({
    at: now(),
    capability: info.name,
    resource: record.resource,
    record_id: record.id,
    tenant: record.tenant,
    from,
    to: state,
    version: asVersion(version),
    removed: info.removes,
    caller: shownName(hooks, principal, trace.token),
    call_id: trace.callId,
  }) as Omit<WriteEvent, "id" | "data">;
  // The call reports a view that is wrong. Without a transaction its write is made all the same.
  const parsed = new Promise((resolve) => resolve(view.parse(after.current.view))).catch(() => null);
  return parsed.then((data) =>
    subscribers.map((move) => ({
      about: { ...record, move, isSubscriber: true },
      event: { id: crypto.randomUUID(), ...fields, data },
      at: call.runtime.now(),
    }))
  );
}
