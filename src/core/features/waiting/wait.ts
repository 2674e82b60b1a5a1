import { fieldsOf } from "../../../base/objects.ts";
import { stopwatch } from "../../../base/timers.ts";
import type { Call, Follower, Loaded, Target } from "../../call/call.ts";
import { WAIT_MS } from "../../declare/derive-reads.ts";
import { stopIfAborted } from "../../scope/refusals.ts";
import { recordKeyOf } from "../../call/identity.ts";
import { recordName } from "../../storage/history-store.ts";
import { isInMemory } from "../../storage/in-memory.ts";
import { stampOfStored } from "../../results/stamp.ts";
import { load } from "../../pipeline/load.ts";
import type { Waiters, Watch } from "./waiters.ts";

/** Wakes the calls of this process that wait for the records that a write has changed. */
export function followWithWaiters(waiters: Waiters): Follower {
  const names: string[] = [];
  return {
    step: "history",
    track: ({ operation, principal }) =>
      operation.type?.wait && ((after) => names.push(recordName(recordKeyOf(after, principal)))),
    afterWrite: () => names.forEach((name) => waiters.notify(name)),
  };
}

/** Loads a record once it has changed, or once the time is up. */
export async function loadWhenChanged(waiters: Waiters, call: Call, target: Target): Promise<Loaded> {
  const { signal, closing } = call.options;
  const interrupted = AbortSignal.any([signal ?? [], closing ?? []].flat());
  const elapsed = stopwatch();
  let watch = await watchRecord(waiters, call, target);
  try {
    let record = await load(call, target);
    if (watch && record.id !== target.id) {
      // Writes are known by the id as the store spells it.
      const asSent = watch;
      watch = await watchRecord(waiters, call, record);
      asSent.end();
      record = await load(call, target);
    }
    while (watch && elapsed() < WAIT_MS && !closing?.aborted && !await hasNews(call, record)) {
      await watch.changed(WAIT_MS - elapsed(), interrupted);
      stopIfAborted(signal);
      record = await load(call, target);
    }
    return record;
  } finally {
    watch?.end();
  }
}

function watchRecord(
  waiters: Waiters,
  { runtime: { history, queue }, principal }: Call,
  target: Target,
): Promise<Watch | undefined> {
  // A kit with a durable ledger runs in several processes, and a history in memory has only this process's writes.
  const hasFeed = !!target.type.hooks.history && (!isInMemory(history) || isInMemory(queue.ledger));
  return waiters.watch(recordName(recordKeyOf(target, principal)), hasFeed);
}

async function hasNews({ input }: Call, { type, current }: Loaded): Promise<boolean> {
  const { since } = fieldsOf(input);
  return since
    ? since !== await stampOfStored(type, current)
    : !type.hooks.working?.states.includes(current.state);
}
