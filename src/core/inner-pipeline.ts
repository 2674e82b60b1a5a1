import { quote } from "../base/text.ts";
import type { Call, Caller, Loaded, Target } from "./call/call.ts";
import { stopIfAborted } from "./call/holds.ts";
import { observe } from "./call/observe.ts";
import { Trace } from "./call/trace.ts";
import type { Unit } from "./call/unit.ts";
import { ChatKitError } from "./contract/error.ts";
import type { CallOptions } from "./contract/kit.ts";
import type { CallResult } from "./contract/wire.ts";
import type { Operation } from "./declare/operation.ts";
import { digest } from "./once/digest.ts";
import { isNobody } from "./steps/authenticate.ts";
import { check } from "./steps/check.ts";
import { effectKeyOf } from "./steps/effect-key.ts";
import { execute } from "./steps/execute.ts";
import { guard } from "./steps/guard.ts";
import { bare, type InnerRequest, type Outer } from "./steps/inner-calls.ts";
import { parseArguments } from "./steps/input.ts";
import { load } from "./steps/load.ts";
import { lockName, otherRecords } from "./steps/record-lock.ts";

/**
 * Runs a call that an `execute` makes, as part of that one. The outer call has signed in, taken the locks, been
 * confirmed and been charged, so those steps are left out.
 */
export function runInner(outer: Outer, request: InnerRequest): Promise<CallResult> {
  const { call: { runtime, ctx, options: { surface, traceparent }, trace: parent }, unit } = outer;
  const trace = new Trace(runtime.hooks, request.name, parent.callId);
  const options: CallOptions = { surface, traceparent, signal: outer.signal() };
  const principal = trace.principal = request.principal;
  const caller: Caller = { runtime, trace, principal, auth: undefined, isTrusted: true, ctx, unit };

  return observe(runtime.hooks, trace, options, async () => {
    let hasExecuted = false;
    try {
      if (unit.failure) throw unit.failure.error;
      const operation = lookUp(caller, unit, request.name);
      if (isNobody(principal)) {
        throw new ChatKitError("NOT_FOUND", `There is no such ${operation.info.resource}`);
      }
      const call = await parseArguments(caller, operation, request.args, options);
      const record = call.target && await load(call, call.target);
      if (record && operation.kind.writes) requireHeld(unit, lockName(record, principal), record);

      check(call, record);
      if (operation.declared.locks) {
        for (const [name, other] of await otherRecords(call, record)) requireHeld(unit, name, other);
      }
      if (operation.declared.guard) await guard(call, record);
      if (operation.info.read_only) stopIfAborted(call);

      hasExecuted = true;
      const effectKey = innerEffectKey(outer, call, record);
      return await trackCreated(call, unit, () => execute(call, { record, effectKey, runInner }));
    } catch (error) {
      // Anything else than a refusal may have left the transaction broken, or half of a change in it.
      if (hasExecuted || !ChatKitError.is(error)) {
        unit.failure ??= { error: ChatKitError.is(error) ? bare(error) : error };
      }
      throw ChatKitError.is(error) ? error : new ChatKitError("INTERNAL", "Internal error", { cause: error });
    }
  });
}

function lookUp({ runtime, trace }: Caller, unit: Unit, name: string): Operation {
  const operation = runtime.operations.get(name);
  const mistake = (reason: string): TypeError =>
    new TypeError(`Cannot call ${quote(name)} from ${unit.capability}: ${reason}`);
  if (!operation) throw mistake("the kit has no such capability; pass its declaration to createKit");
  trace.resource = operation.info.resource;
  if (operation.kind.run) throw mistake(`call ${operation.standsFor?.info.name} for each record instead`);
  if (operation.standsFor) throw mistake("it is for callers outside, since it could wait on this very call");
  if (!operation.kind.writes || unit.holds) return operation;
  throw mistake(
    runtime.operations.get(unit.capability)?.kind.writes
      ? "an inner write needs a transaction; set `transaction` on createKit, and not `transaction: false` on the write"
      : "a read can't make a write; declare the outer capability as a write",
  );
}

/** Throws unless the outermost call has a record's lock, or has made the record. */
function requireHeld(unit: Unit, lock: string, record: Target): void {
  if (unit.holds?.locks.has(lock) || unit.created.has(lock)) return;
  if (!unit.creating.includes(record.type.name)) throw notHeld(unit, record);
  unit.presumed.set(lock, record);
}

function notHeld({ capability }: Unit, { type, id }: Target): TypeError {
  const entry = `{ resource: "${type.name}", id: ${quote(id)} }`;
  return new TypeError(
    `${capability} changes a record that it does not hold; return ${entry} from its \`locks\``,
  );
}

/** Runs a call's `execute`, and notes a record that it creates. Inner calls may change that without a lock. */
export async function trackCreated(
  call: Call,
  unit: Unit,
  run: () => Promise<CallResult>,
): Promise<CallResult> {
  const { type, kind } = call.operation;
  if (!type || !kind.onlyAdds) return await run();
  unit.creating.push(type.name);
  const result = await run().finally(() => unit.creating.pop());
  if ("id" in result && result.id !== null) {
    unit.created.add(lockName({ type, id: result.id }, call.principal));
  }
  for (const [lock, record] of unit.presumed) {
    if (!unit.created.has(lock) && !unit.creating.includes(record.type.name)) throw notHeld(unit, record);
  }
  return result;
}

/** A move that happens once has its usual key. Any other's is the same on each attempt at the outer call. */
function innerEffectKey(outer: Outer, call: Call, record: Loaded | undefined): () => string {
  if (call.operation.once) return () => effectKeyOf(call, record, undefined);
  // A record that this attempt has created may get another id in the next.
  const id = record && outer.unit.holds?.locks.has(lockName(record, call.principal)) ? record.id : null;
  const label = JSON.stringify([call.operation.info.name, id]);
  const nth = outer.count(label);
  return () => digest("inner", outer.effectKey(), label, nth);
}
