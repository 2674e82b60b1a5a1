import { fieldsOf } from "../../../base/objects.ts";
import { stopwatch } from "../../../base/timers.ts";
import type { Call, Follower, Loaded, Target } from "../../call/call.ts";
import { WAIT_MS } from "../../declare/derive-reads.ts";
import { stopIfAborted } from "../../scope/refusals.ts";
import { keyOwnerOf, recordKeyOf } from "../../call/identity.ts";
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
    let look = await lookAt(record);
    while (watch && elapsed() < WAIT_MS && !closing?.aborted && !hasNews(call, look)) {
      await watch.changed(WAIT_MS - elapsed(), interrupted);
      stopIfAborted(signal);
      look = await watch.reload(credentialsOf(call), async () => lookAt(await load(call, target)));
    }
    return look.record;
  } finally {
    watch?.end();
  }
}

function watchRecord(
  waiters: Waiters,
  { runtime: { hooks, history, queue }, principal, auth }: Call,
  target: Target,
): Promise<Watch | undefined> {
  // A kit with a durable ledger runs in several processes, and a history in memory has only this process's writes.
  const hasFeed = !!target.type.hooks.history && (!isInMemory(history) || isInMemory(queue.ledger));
  const caller = keyOwnerOf(hooks, principal) ?? auth?.token;
  return waiters.watch(
    recordName(recordKeyOf(target, principal)),
    caller ? JSON.stringify(caller) : undefined,
    hasFeed,
  );
}

/** `load` decides who may see a record, so a load is shared only by calls that have signed in alike. */
function credentialsOf({ runtime, principal, auth }: Call): string | undefined {
  return auth?.token ? JSON.stringify([auth.token, keyOwnerOf(runtime.hooks, principal)]) : undefined;
}

/** A record, with the stamp that tells whether it has changed. */
interface Look {
  record: Loaded;
  stamp: string;
}

async function lookAt(record: Loaded): Promise<Look> {
  return { record, stamp: await stampOfStored(record.type, record.current) };
}

function hasNews({ input }: Call, { record: { type, current }, stamp }: Look): boolean {
  const { since } = fieldsOf(input);
  return since ? since !== stamp : !type.hooks.working?.states.includes(current.state);
}
