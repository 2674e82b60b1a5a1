import type { Call, Write } from "../call/call.ts";
import { leaseLost, stopIfAborted } from "../call/holds.ts";
import { UnitOfWork } from "../call/unit-of-work.ts";
import { ChatKitError } from "../../contract/error.ts";
import {
  EndedEarlyError,
  type InsideTransaction,
  isSerializationFailure,
  JOIN_NOW,
  type JoinableCall,
  LEAVE_NOW,
  sqlStateOf,
  type Transaction,
} from "../storage/transaction.ts";
import type { CallResult } from "../../contract/wire.ts";
import { answerOf } from "./idempotency.ts";
import { enterFence, type Fence } from "./fence.ts";

/** PostgreSQL's code for a session that it ended for staying idle in a transaction. */
const IDLE_TIMEOUT = "25P03";

/** How often a transaction is begun again because a renewal of its own leases got in its way. */
const MAX_BEGINS = 3;

/** One run of a write inside a transaction. */
interface Attempt {
  fence?: Fence;
  hasBegun?: boolean;
  /** The result, once only the commit is left. */
  result?: CallResult;
  /** Why the write has to be rolled back. */
  failure?: { error: unknown };
}

/** Runs a write inside the author's transaction. The write counts as applied only if that commits, or may have. */
export async function inTransaction(
  call: Call,
  write: Write,
  transaction: Transaction,
  perform: (inside: Call, unit: UnitOfWork) => Promise<CallResult>,
): Promise<CallResult> {
  const { runtime: { hooks }, operation: { info }, ctx, principal, trace } = call;
  const { holds, key, followUp } = write;
  let attempt: Attempt = {};
  let isOver = false;

  /** A new attempt begins at the kit's first statement, which comes before `run` or inside it. */
  async function join(connection: unknown): Promise<void> {
    attempt.fence?.leave(false);
    attempt = {};
    write.applied = undefined;
    trace.step = "ledger";
    attempt.fence = await enterFence(call, holds, connection);
  }

  async function run(inside: InsideTransaction): Promise<CallResult> {
    if (isOver) throw new TypeError("`transaction` called `run` after it had returned; return its promise");
    try {
      if (!attempt.fence || attempt.hasBegun) await join(inside.connection);
      attempt.hasBegun = true;
      if (!attempt.fence) holds.relyOnLeases();
      stopIfAborted(call, holds);
      followUp?.reset();
      const unit = new UnitOfWork(info.name, holds, followUp);
      const result = await perform({ ...call, ctx: inside.ctx, unit }, unit);
      if (followUp) await followUp.beforeCommit(inside.connection);
      if (!holds.areHeld()) throw leaseLost();

      trace.step = "commit";
      const answer = key && holds.key && write.applied && answerOf(call, key, write.applied, result);
      // `settle` runs after the commit and before the next write, so the locks are kept if there is a `settle`.
      await attempt.fence?.prepareCommit(answer, !hooks.entitlement?.settle && !followUp?.isUnfinished);
      return attempt.result = result;
    } catch (error) {
      attempt.failure = { error };
      // The next attempt may be a while in coming, and until then only renewals keep the entries.
      if (isSerializationFailure(error)) attempt.fence?.leave(false);
      throw error;
    }
  }

  const about: Parameters<Transaction>[1] & JoinableCall = {
    ctx,
    principal,
    capability: info.name,
    [JOIN_NOW]: join,
    [LEAVE_NOW]: () => attempt.fence?.leave(false),
  };
  for (let begins = 1;; begins++) {
    try {
      trace.step = "transaction";
      await transaction(run, about);
      if (attempt.failure) throw attempt.failure.error;
      if (!attempt.result) throw new TypeError("`transaction` must call `run`, and wait for it");
      attempt.fence?.leave(true);
      holds.relyOnLeases();
      isOver = true;
      return attempt.result;
    } catch (error) {
      attempt.fence?.leave(false);
      if (isSerializationFailure(error) && !attempt.hasBegun && begins < MAX_BEGINS) continue;
      isOver = true;
      throw failureOf(error, attempt, call, write);
    }
  }
}

/** What a call fails with when its transaction has thrown. It also notes whether the write may have been made. */
function failureOf(
  error: unknown,
  { result, fence }: Attempt,
  { trace, timer }: Call,
  write: Write,
): unknown {
  // A timer counts this mistake as a failed attempt. It would retry an unknown outcome for ever.
  if (error instanceof EndedEarlyError) {
    write.applied = timer ? undefined : { id: trace.recordId, outcome: "unknown" };
    return error;
  }
  const state = sqlStateOf(error) ?? "";
  const timedOut = state === IDLE_TIMEOUT || sqlStateOf(fence?.cutOffBy) === IDLE_TIMEOUT;
  // A constraint (23), or a rollback (40) other than "statement completion unknown".
  const isRefused = /^(23|40(?!003))/.test(state);
  if (result && write.applied && !timedOut && !isRefused) {
    // With the ledger in the transaction, its entry says how the commit went, and must not be overwritten.
    write.applied = { id: write.applied.id, outcome: "unknown", isStored: !!fence };
    return error;
  }
  write.applied = undefined;
  if (ChatKitError.is(error) || !timedOut && !fence?.cutOffBy) return error;
  trace.report(error);
  return leaseLost();
}
