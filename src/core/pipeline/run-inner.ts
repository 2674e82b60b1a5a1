import { quote } from "../../base/text.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { CallOptions } from "../../contract/kit.ts";
import type { CallResult } from "../../contract/wire.ts";
import type { Call, Caller, Loaded } from "../call/call.ts";
import { observe } from "../call/observe.ts";
import { Trace } from "../call/trace.ts";
import { type Operation, storedCapability } from "../declare/operation.ts";
import { answer } from "../results/answer.ts";
import { stopIfAborted } from "../scope/refusals.ts";
import { isNobody, trust } from "./authenticate.ts";
import { check } from "./check.ts";
import { type Effect, effectAtPlace, effectOf, identityFor, identityOf } from "./effect-key.ts";
import { execute } from "./execute.ts";
import { type InnerRequest, type Outer, withoutDetails } from "./inner-calls.ts";
import { parseArguments } from "./input.ts";
import { load } from "./load.ts";
import { recordsToLock } from "./record-lock.ts";
import type { UnitOfWork } from "./unit-of-work.ts";

/**
 * Runs an inner call, which an `execute` makes through its context's `call`. It is part of the outer call's attempt,
 * which has been authenticated, locked, confirmed and charged.
 */
export function runInner(outer: Outer, { name, args, principal }: InnerRequest): Promise<CallResult> {
  const { call: { runtime, ctx, options: { surface, traceparent }, trace: parent }, unit } = outer;
  const trace = new Trace(runtime.hooks, name, parent);
  const options: CallOptions = { surface, traceparent, signal: outer.signal() };
  const caller: Caller = { ...trust(runtime, trace, principal, { name: "inner" }), ctx, isInside: true };

  return observe(runtime.hooks, trace, options, async () => {
    let hasExecuted = false;
    try {
      if (unit.failure) throw unit.failure.error;
      const operation = lookUp(caller, unit, name);
      if (isNobody(principal)) {
        throw new ChatKitError("NOT_FOUND", `There is no such ${operation.info.resource}`);
      }
      const call = await parseArguments(caller, operation, args, options);
      const record = call.target && await load(call, call.target);
      if (operation.kind.writes) unit.requireLocks(await recordsToLock(call, record));
      await check(call, record);
      if (!operation.kind.writes) stopIfAborted(options.signal);

      hasExecuted = true;
      const work = { record, unit, effect: await innerEffect(outer, call, record), runInner };
      const returned = operation.declared.execute ? await execute(call, work) : record?.current;
      unit.throwIfFailed();
      return await answer(call, record, returned);
    } catch (error) {
      // Unless a check refused the call, the transaction may be broken or may hold half of a change.
      if (hasExecuted || !ChatKitError.is(error)) {
        unit.failure ??= { error: ChatKitError.is(error) ? withoutDetails(error, name) : error };
      }
      throw ChatKitError.is(error) ? error : new ChatKitError("INTERNAL", "Internal error", { cause: error });
    }
  });
}

function lookUp(
  { runtime, trace }: Caller,
  { call: outermost, attempt }: UnitOfWork,
  name: string,
): Operation {
  const operation = runtime.operations.get(name);
  const mistake = (reason: string): TypeError =>
    new TypeError(`Cannot call ${quote(name)} from ${outermost.operation.info.name}: ${reason}`);
  if (!operation) throw mistake("the kit has no such capability; pass its declaration to createKit");
  trace.resource = operation.info.resource;
  if (operation.kind.name === "bulk") {
    throw mistake(`call ${operation.derivedFrom?.info.name} for each record instead`);
  }
  if (operation.derivedFrom) {
    throw mistake("only outside callers may use it, because it could wait for the call that is running");
  }
  if (!operation.kind.writes || attempt?.transaction) return operation;
  throw mistake(
    attempt
      ? "an inner write needs a transaction; set `transaction` on createKit, and not `transaction: false` on the write"
      : "a read can't make a write; declare the outer capability as a write",
  );
}

/** A transition has the same key as when it is called from outside, unless its record is new. */
function innerEffect({ unit, effect, made }: Outer, call: Call, record: Loaded | undefined): Promise<Effect> {
  const [{ kind }, capability] = [call.operation, storedCapability(call.operation)];
  const { attempt } = unit;
  // A record that this attempt has created may get another id in the next.
  if (!attempt || !record || !kind.writes || unit.isNew(call, record)) {
    made.push(capability);
    return effectAtPlace(effect, [capability, made.filter((name) => name === capability).length], attempt);
  }
  const identity = identityOf(call, record)!;
  const repeat = unit.countRepeats(identity.counters[0]);
  return effectOf(call, record, repeat ? identityFor(call, record, identity, repeat) : identity, attempt);
}
