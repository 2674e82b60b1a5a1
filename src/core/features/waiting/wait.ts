import { fieldsOf } from "../../../base/objects.ts";
import { stopwatch } from "../../../base/timers.ts";
import type { Call, Loaded, Target } from "../../call/call.ts";
import { stopIfAborted } from "../../call/holds.ts";
import { recordKeyOf } from "../../call/identity.ts";
import { recordName } from "../../storage/history-store.ts";
import { stampOfStored } from "../../results/stamp.ts";
import { load } from "../../pipeline/load.ts";
import type { Watch } from "./waiters.ts";

/** How long a wait lasts at most. Chat apps and proxies give up on a call between 30 and 60 seconds. */
export const WAIT_MS = 20_000;

/** Loads a record once it has changed, or once the time is up. */
export async function loadWhenChanged(call: Call, target: Target): Promise<Loaded> {
  const { signal, closing } = call.options;
  const interrupted = AbortSignal.any([signal ?? [], closing ?? []].flat());
  const elapsed = stopwatch();
  let watch = await watchRecord(call, target);
  try {
    let record = await load(call, target);
    if (watch && record.id !== target.id) {
      // Writes are known by the id as the store spells it.
      const asSent = watch;
      watch = await watchRecord(call, record);
      asSent.end();
      record = await load(call, target);
    }
    while (watch && elapsed() < WAIT_MS && !closing?.aborted && !await hasNews(call, record)) {
      await watch.changed(WAIT_MS - elapsed(), interrupted);
      stopIfAborted(call);
      record = await load(call, target);
    }
    return record;
  } finally {
    watch?.end();
  }
}

function watchRecord(
  { runtime: { hooks, waiters }, principal }: Call,
  target: Target,
): Promise<Watch | undefined> {
  // A kit with a ledger runs in several processes, and a history in memory has only this process's writes.
  const hasFeed = !!target.type.hooks.history && (!!hooks.history || !hooks.ledger);
  return waiters.watch(recordName(recordKeyOf(target, principal)), hasFeed);
}

async function hasNews({ input }: Call, { type, current }: Loaded): Promise<boolean> {
  const { since } = fieldsOf(input);
  return since
    ? since !== await stampOfStored(type, current)
    : !type.hooks.working?.states.includes(current.state);
}
