// What comes before and after the attempts at a write.
import { ChatKitError } from "../../contract/error.ts";
import type { CallResult } from "../../contract/wire.ts";
import type { Call, Follower, Loaded } from "../call/call.ts";
import { errorAfterWrite, refusalFor } from "../call/trace.ts";
import type { Attempt, Failure, Locks } from "../scope/attempt.ts";
import { Scope } from "../scope/scope.ts";
import {
  type Effect,
  effectOf,
  effectOfCall,
  identityFor,
  identityOf,
  type WriteIdentity,
} from "./effect-key.ts";
import { type KeyEntry, keyEntryOf } from "./idempotency.ts";
import { lockName, locksOf } from "./record-lock.ts";
import type { UnitOfWork } from "./unit-of-work.ts";

const LOCK_TIMEOUT_MS = 10_000;

/** How an attempt at a write ends, unless it throws. */
export type WriteEnding =
  /** `execute` has returned. Without a transaction the write is made, even if its `result` is an error. */
  | {
    status: "applied";
    result: CallResult | ChatKitError;
    answer: string | undefined;
    followers: readonly Follower[];
  }
  /** The call is a repeat, or a timer whose transition is not due, which has no result. */
  | { status: "unchanged"; result: CallResult | undefined };

/** What became of a write. */
export interface WriteOutcome {
  status: "applied" | "unchanged" | "refused" | "unknown";
  /** What the caller gets. */
  result: CallResult | ChatKitError | undefined;
  /** What was thrown, if the write was refused or its outcome is unknown. */
  cause?: unknown;
  /** Whether something that follows from the write, such as its timers, could not be stored afterwards. */
  isIncomplete?: boolean;
}

/** What is known of a write before its first attempt. */
export interface Write {
  readonly scope: Scope;
  readonly key: KeyEntry | undefined;
  /** Its identity, if `load` spells the id as the caller has. */
  readonly identity: WriteIdentity | undefined;
}

/** Opens the scope of a write, which begins with the lock of the record as the caller has named it. */
export function openWrite(call: Call): Write {
  return call.trace.during("ledger", () => {
    const { operation: { declared }, principal, target } = call;
    const key = keyEntryOf(call);
    const identity = identityOf(call, target, key);
    // A write with `locks` takes them all at once, when it knows them.
    const locks = locksOf(new Map(target && !declared.locks ? [[lockName(target, principal), target]] : []));
    return { scope: openScope(call, key, locks, identity?.counters), key, identity };
  });
}

/** Opens a scope for a call, with the call's transaction if it has one. */
export function openScope(
  call: Call,
  key: KeyEntry | undefined,
  locks: Locks = new Map(),
  counters: string[] = [],
): Scope {
  const { runtime: { hooks, queue }, operation: { info, declared }, options, ctx, principal, trace } = call;
  const { transaction, lockTimeoutMs = LOCK_TIMEOUT_MS } = hooks;
  return new Scope({
    queue,
    key,
    locks,
    counters,
    transaction: transaction && declared.transaction !== false
      ? (run) =>
        transaction(run, { ctx, principal, capability: info.name, surface: call.options.surface ?? "direct" })
      : undefined,
    lockTimeoutMs,
    signal: options.signal,
    waitUntil: options.waitUntil,
    report: (error) => trace.report(error, "ledger"),
  });
}

/** A call as it is inside an attempt's transaction. */
export function insideOf(call: Call, { transaction }: Attempt): Call {
  return transaction ? { ...call, ctx: transaction.ctx, isInside: true } : call;
}

/** The effect key of an outermost write. `earlier` is the key that a timer was using under version 0.2. */
export async function effectOfWrite(
  { identity: guessed }: Write,
  unit: UnitOfWork,
  record: Loaded | undefined,
  earlier: string | undefined,
): Promise<Effect> {
  const { call, attempt } = unit;
  if (!guessed) return effectOfCall(call);
  const identity = record && record.id !== call.target?.id ? identityFor(call, record, guessed) : guessed;
  unit.countRepeats(identity.counters[0]);
  // If the counters can't be read in this attempt, it must end now, and not in the middle of `execute`.
  (await attempt!.counters.read(identity.counters))();
  return await effectOf(call, record, identity, attempt!, earlier);
}

/** Starts the part that each of the kit's features has in an attempt. */
export async function startFollowers(
  call: Call,
  record: Loaded | undefined,
  attempt: Attempt,
): Promise<Follower[]> {
  const followers: Follower[] = [];
  for (const start of call.runtime.followers) followers.push(await start(call, record, attempt));
  return followers;
}

/** Works out what the caller gets, and lets the features finish a write that was made or may have been. Never rejects. */
export async function outcomeOf(
  { trace }: Call,
  ending: WriteEnding | Failure<WriteEnding>,
): Promise<WriteOutcome> {
  const { status } = ending;
  if (ending.status === "unchanged") return ending;
  if (ending.status === "refused") {
    return { status, result: refusalFor(trace, ending.error, ending.step), cause: ending.error };
  }

  let isIncomplete = false;
  for (const follower of ("error" in ending ? ending.attempted?.followers : ending.followers) ?? []) {
    try {
      await follower.afterWrite(status === "applied");
    } catch (error) {
      isIncomplete = true;
      trace.report(error, follower.step);
    }
  }
  if (!("error" in ending)) return { status, result: ending.result, isIncomplete };
  trace.report(ending.error, ending.step);
  return { status, result: ChatKitError.from(errorAfterWrite(trace, "unknown")), cause: ending.error };
}
