import { quote } from "../../base/text.ts";
import type { Call, Caller, Loaded, Target } from "../call/call.ts";
import { stopIfAborted } from "../call/holds.ts";
import { observe } from "../call/observe.ts";
import { Trace } from "../call/trace.ts";
import type { UnitOfWork } from "../call/unit-of-work.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { CallOptions } from "../../contract/kit.ts";
import type { CallResult } from "../../contract/wire.ts";
import type { Operation } from "../declare/operation.ts";
import { digest } from "../../base/digest.ts";
import { isNobody } from "./authenticate.ts";
import { check } from "./check.ts";
import { effectKeyOf } from "./effect-key.ts";
import { execute } from "./execute.ts";
import { guard } from "./guard.ts";
import { type InnerRequest, type Outer, withoutDetails } from "./inner-calls.ts";
import { parseArguments } from "./input.ts";
import { load } from "./load.ts";
import { lockName, otherRecords } from "./record-lock.ts";

/**
 * Runs an inner call, which an `execute` makes through its context's `call`. The outer call has already been
 * authenticated, locked, confirmed and charged, so those steps are left out.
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
      // Unless a check refused the call, the transaction may be broken or may hold half of a change.
      if (hasExecuted || !ChatKitError.is(error)) {
        unit.failure ??= { error: ChatKitError.is(error) ? withoutDetails(error, request.name) : error };
      }
      throw ChatKitError.is(error) ? error : new ChatKitError("INTERNAL", "Internal error", { cause: error });
    }
  });
}

function lookUp({ runtime, trace }: Caller, unit: UnitOfWork, name: string): Operation {
  const operation = runtime.operations.get(name);
  const mistake = (reason: string): TypeError =>
    new TypeError(`Cannot call ${quote(name)} from ${unit.capability}: ${reason}`);
  if (!operation) throw mistake("the kit has no such capability; pass its declaration to createKit");
  trace.resource = operation.info.resource;
  if (operation.kind.run) throw mistake(`call ${operation.derivedFrom?.info.name} for each record instead`);
  if (operation.derivedFrom) {
    throw mistake("only outside callers may use it, because it could wait for the call that is running");
  }
  if (!operation.kind.writes || unit.holds) return operation;
  throw mistake(
    runtime.operations.get(unit.capability)?.kind.writes
      ? "an inner write needs a transaction; set `transaction` on createKit, and not `transaction: false` on the write"
      : "a read can't make a write; declare the outer capability as a write",
  );
}

/** Throws unless the outermost call has a record's lock, or has created the record. */
function requireHeld(unit: UnitOfWork, lock: string, record: Target): void {
  if (unit.holds?.locks.has(lock) || unit.created.has(lock)) return;
  if (!unit.creating.includes(record.type.name)) throw notHeld(unit, record);
  unit.presumed.set(lock, record);
}

function notHeld({ capability }: UnitOfWork, { type, id }: Target): TypeError {
  const entry = `{ resource: "${type.name}", id: ${quote(id)} }`;
  return new TypeError(
    `${capability} changes a record that it does not hold; return ${entry} from its \`locks\``,
  );
}

/** Runs a call's `execute`, and notes a record that it creates. Inner calls may change such a record without a lock. */
export async function trackCreated(
  call: Call,
  unit: UnitOfWork,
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

/** A once-only transition has its usual effect key. Other calls get one that is derived from the outer call's. */
function innerEffectKey(outer: Outer, call: Call, record: Loaded | undefined): () => string {
  if (call.operation.once) return () => effectKeyOf(call, record, undefined);
  // A record that this attempt has created may get another id in the next.
  const id = record && outer.unit.holds?.locks.has(lockName(record, call.principal)) ? record.id : null;
  const label = JSON.stringify([call.operation.info.name, id]);
  const nth = outer.count(label);
  return () => digest("inner", outer.effectKey(), label, nth);
}
