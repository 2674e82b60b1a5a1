import type { Call, Write } from "../call/call.ts";
import { Holds } from "../call/holds.ts";
import { FollowUp } from "./follow-up.ts";
import { keyEntryOf } from "./idempotency.ts";
import { lockName } from "./record-lock.ts";

/** Starts keeping track of a write. */
export function beginWrite(call: Call): Write {
  const { runtime: { hooks, queue, followsWrites }, operation: { declared }, target, principal } = call;
  const transaction = declared.transaction === false ? undefined : hooks.transaction;
  const mayJoin = !!transaction && !!queue.ledger.within;
  const key = call.key && keyEntryOf(call, call.key);
  const firstLock = mayJoin && key && target && !declared.locks ? lockName(target, principal) : undefined;
  const followUp = followsWrites ? new FollowUp(call) : undefined;
  return { holds: new Holds(call, mayJoin), key, transaction, firstLock, followUp, applied: undefined };
}
