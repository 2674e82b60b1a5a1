import { fieldsOf, pick } from "../../base/objects.ts";
import { sleep, stopwatch } from "../../base/timers.ts";
import { ChatKitError, toChatKitError } from "../../contract/error.ts";
import type { Kit } from "../../contract/kit.ts";
import type { Envelope } from "../../contract/wire.ts";
import { waitActionOf } from "../../contract/jobs.ts";
import { callOptionsFor, type CommandContext } from "./interactive-call.ts";

/** The pause after a wait that saw no change, since a busy or closing server responds at once. */
const PAUSE_MS = 1000;

/** How long a server may be unavailable, as during a deployment, before the program stops waiting. */
const MAX_OUTAGE_MS = 60_000;

/** The latest envelope of a record, and the error that ended the wait early, if any. */
export interface Followed {
  record: Envelope;
  failure?: ChatKitError;
}

/** Waits until a record leaves its working states, and reports each change as progress. Never rejects. */
export async function follow(kit: Kit, first: Envelope, context: CommandContext): Promise<Followed> {
  const { auth, signal } = context;
  const options = callOptionsFor(context);
  let record = first;
  let sinceResponse = stopwatch();
  // These fields belong to the original call, and a later read doesn't have them.
  const latest = (): Envelope => ({ ...record, ...pick(first, ["attachments", "ignored", "replayed"]) });

  if (waitActionOf(kit, record)) await options.onProgress({ message: statusOf(record, record) });
  for (let wait; (wait = waitActionOf(kit, record));) {
    const before = record;
    try {
      record = await kit.call(wait.capability, wait.args, auth, options) as Envelope;
      sinceResponse = stopwatch();
    } catch (thrown) {
      const failure = toChatKitError(thrown);
      if (signal.aborted) return { record: latest(), failure: stopped() };
      // A server that can't be reached gives an unknown outcome, which is safe to repeat for a read.
      const isOutage = failure.code === "UNAVAILABLE" || failure.details?.outcome === "unknown";
      if (!isOutage || sinceResponse() > MAX_OUTAGE_MS) return { record: latest(), failure };
    }
    if (record.stamp === before.stamp) await sleep(PAUSE_MS, signal);
    else await options.onProgress({ message: statusOf(record, before) });
  }
  return { record: latest() };
}

function stopped(): ChatKitError {
  return new ChatKitError("UNAVAILABLE", "Stopped waiting", { kind: "aborted" });
}

/** A record's state, with the short fields that have changed, such as a count of rows. */
function statusOf({ resource, id, state, data }: Envelope, before: Envelope): string {
  const changed = Object.entries(fieldsOf(data))
    .filter(([key, value]) => value !== fieldsOf(before.data)[key])
    .filter(([, value]) => typeof value !== "object" && String(value).length <= 40)
    .map(([key, value]) => `${key}: ${value}`);
  return `${resource} ${id} is ${state}${changed.length ? ` (${changed.join(", ")})` : ""}`;
}
