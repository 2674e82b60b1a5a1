// Every step of a call, in order.
import { fieldsOf } from "../../base/objects.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { AuthInfo, CallOptions } from "../../contract/kit.ts";
import type { CallResult } from "../../contract/wire.ts";
import type { Call, Caller, Runtime } from "../call/call.ts";
import { asName } from "../call/identity.ts";
import { observe } from "../call/observe.ts";
import { errorAfterWrite, refusalFor, Trace } from "../call/trace.ts";
import type { Operation } from "../declare/operation.ts";
import { answer } from "../results/answer.ts";
import { withOpenActions } from "../results/next-actions.ts";
import type { Attempt } from "../scope/attempt.ts";
import { lockLost, stopIfAborted } from "../scope/refusals.ts";
import { withAsker } from "./asker.ts";
import { authenticate, trust } from "./authenticate.ts";
import { check } from "./check.ts";
import { confirm } from "./confirm.ts";
import { effectOfCall } from "./effect-key.ts";
import { type Charge, chargeFor } from "./entitlement.ts";
import { execute } from "./execute.ts";
import { answerOf, readAnswer, replay } from "./idempotency.ts";
import { parseArguments } from "./input.ts";
import { load } from "./load.ts";
import { lookUp } from "./look-up.ts";
import { lockName, locksOf, recordsToLock } from "./record-lock.ts";
import { runInner } from "./run-inner.ts";
import { UnitOfWork } from "./unit-of-work.ts";
import {
  effectOfWrite,
  insideOf,
  openWrite,
  outcomeOf,
  startFollowers,
  type Write,
  type WriteEnding,
  type WriteOutcome,
} from "./write-scope.ts";

/** A call as it arrives: from a surface with credentials, or from `actingAs` with a principal. */
export interface Request {
  name: string;
  args: unknown;
  from: { auth: AuthInfo | undefined } | { principal: unknown };
  options: CallOptions;
}

/** Runs one call, whatever surface it came from. Rejects only with a ChatKitError. */
export function runPipeline(runtime: Runtime, { name, args, from, options }: Request): Promise<CallResult> {
  const trace = new Trace(runtime.hooks, name);
  return observe(runtime.hooks, trace, options, async () => {
    let caller: Caller | undefined, operation: Operation | undefined;
    try {
      caller = "auth" in from
        ? await authenticate(runtime, trace, from.auth)
        : trust(runtime, trace, from.principal);
      operation = trace.during("visible", () => lookUp(caller!, name));
      const call = await parseArguments(caller, operation, args, options);
      const run = runtime.kinds[operation.kind.name]?.run ?? (operation.kind.writes ? runWrite : runRead);
      return await run(call);
    } catch (thrown) {
      // Each step but the parsing of the arguments says where its errors come from.
      const refusal = refusalFor(trace, thrown, "input");
      throw caller ? withAsker(caller, operation, args, withOpenActions(caller, refusal)) : refusal;
    }
  });
}

async function runRead(call: Call): Promise<CallResult> {
  const { operation: { kind, declared }, runtime, options: { signal }, target, trace } = call;
  const charge = chargeFor(call);
  let result: CallResult | undefined;
  try {
    // For `get` the load is the whole call, so the entitlement is checked first.
    stopIfAborted(signal);
    let entitlement = declared.execute ? undefined : charge && await charge.assert(target?.id);
    const record = target && await (runtime.kinds[kind.name]?.load ?? load)(call, target);
    trace.recordId = record?.id;
    await check(call, record);
    stopIfAborted(signal);
    if (!declared.execute) return result = await answer(call, record, record?.current, entitlement);

    if (charge) entitlement = await charge.assert(record?.id);
    stopIfAborted(signal);
    const unit = new UnitOfWork(call);
    const returned = await execute(call, {
      record,
      unit,
      effect: effectOfCall(call),
      runInner,
    });
    unit.throwIfFailed();
    return result = await answer(call, record, returned, entitlement);
  } finally {
    if (charge) await charge.settle({ success: !!result, applied: false });
  }
}

/** Runs a write in a scope of its own. */
export async function runWrite(call: Call): Promise<CallResult> {
  const write = openWrite(call);
  try {
    const { result } = await runInScope(call, write);
    if (ChatKitError.is(result)) throw result;
    return result!;
  } finally {
    await write.scope.close();
  }
}

/** Makes a write inside its scope, and does all that follows from it. Never rejects. */
export async function runInScope(call: Call, write: Write): Promise<WriteOutcome> {
  const charge = chargeFor(call);
  const ending = await write.scope.run((attempt) =>
    attemptWrite(insideOf(call, attempt), write, attempt, charge)
  );
  const outcome = await outcomeOf(call, ending);
  const { status, result } = outcome;
  await charge?.settle({
    success: status === "applied" && !ChatKitError.is(result),
    applied: status === "applied" || status === "unknown",
  });
  return outcome;
}

/** One attempt at a write. If the write has a transaction, all of this runs inside it, and may run again. */
async function attemptWrite(
  call: Call,
  write: Write,
  attempt: Attempt,
  charge: Charge | undefined,
): Promise<WriteEnding> {
  const { mode, target, trace, options: { signal } } = call;
  const { key } = write;
  if (key && attempt.answer) {
    return { status: "unchanged", result: await replay(call, readAnswer(call, key, attempt.answer)) };
  }

  // Load the record, and make sure that the attempt has the lock of each record that it will change.
  const record = target && await load(call, target);
  trace.recordId = record?.id;
  if (mode.name === "timer" && record && !attempt.holds(lockName(record, call.principal))) {
    mode.timer.onBusy(record);
  }
  attempt.requireLocks(locksOf(await recordsToLock(call, record)));
  const timed = mode.name === "timer" && record && await mode.timer.begin(call, record, attempt);
  if (mode.name === "timer" && !timed) return { status: "unchanged", result: undefined };

  // Check the state, the policy, the version, the guard, the confirmation and the entitlement.
  await check(call, record);
  await confirm(call, record);
  stopUnlessSafe();
  const entitlement = charge && await attempt.once("entitlement", () => charge.assert(record?.id));

  // Work out the effect key, and let the features store what they need if the process dies during `execute`.
  const unit = new UnitOfWork(call, attempt, await startFollowers(call, record, attempt));
  const effect = await effectOfWrite(write, unit, record, timed ? timed.effectKey : undefined);
  stopUnlessSafe();

  // Execute. From here on an abort only reaches `execute`'s signal, and the call runs to its end.
  const returned = await execute(call, { record, unit, effect, runInner });
  const id = trace.recordId = record?.id ?? asName(fieldsOf(returned).id);

  // Check the result. A transaction can still be rolled back, and without one the write has been made.
  let result: CallResult | ChatKitError;
  try {
    unit.throwIfFailed();
    result = await answer(call, record, returned, entitlement);
  } catch (error) {
    if (attempt.transaction) throw error;
    trace.report(error, "result");
    result = ChatKitError.from(errorAfterWrite(trace, "applied"));
  }

  // Store the history and the timers. The scope then stores the answer and the end of the effect key, and commits.
  const { followers } = unit;
  if (attempt.transaction) {
    for (const follower of followers) await trace.during(follower.step, () => follower.beforeCommit?.());
  }
  return { status: "applied", result, answer: key && answerOf(call, key, id, result), followers };

  function stopUnlessSafe(): void {
    stopIfAborted(signal);
    if (attempt.isLost()) throw lockLost();
  }
}
