import { toJson } from "../../base/json.ts";
import type { Call, Caller, Runtime, Write } from "../call/call.ts";
import { stopIfAborted } from "../call/holds.ts";
import { observe } from "../call/observe.ts";
import { refusalFor, Trace } from "../call/trace.ts";
import type { ChatKitError } from "../../contract/error.ts";
import type { AuthInfo, CallOptions } from "../../contract/kit.ts";
import type { CallResult } from "../../contract/wire.ts";
import { runInner, trackCreated } from "./inner-pipeline.ts";
import { withOpenActions } from "../results/next-actions.ts";
import { authenticate, trust } from "./authenticate.ts";
import { check } from "./check.ts";
import { confirm } from "./confirm.ts";
import { effectKeyOf, firstEffectKey } from "./effect-key.ts";
import { assertEntitlement, type Grant, settle } from "./entitlement.ts";
import { execute } from "./execute.ts";
import { guard } from "./guard.ts";
import { claimKey, replay, storeAnswer } from "./idempotency.ts";
import { parseArguments } from "./input.ts";
import { load } from "./load.ts";
import { lookUp } from "./look-up.ts";
import { lockAndLoad } from "./record-lock.ts";
import { inTransaction } from "./transaction.ts";
import { beginWrite } from "./write.ts";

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
    let caller: Caller | undefined;
    try {
      // Find the caller and the capability, and validate the arguments.
      caller = "auth" in from
        ? await authenticate(runtime, trace, from.auth)
        : trust(runtime, trace, from.principal);
      const operation = lookUp(caller, name);
      const call = await parseArguments(caller, operation, args, options);
      return await (operation.kind.run ? operation.kind.run(call, runCall) : runCall(call));
    } catch (thrown) {
      const refusal = refusalFor(trace, thrown);
      throw caller ? withOpenActions(caller, refusal) : refusal;
    }
  });
}

/** Runs a call whose caller is known, and whose arguments are valid. Rejects only with a ChatKitError. */
export async function runCall(call: Call): Promise<CallResult> {
  const { operation: { kind, declared }, runtime: { hooks }, target, trace, timer } = call;
  const entitlement = timer ? undefined : hooks.entitlement;
  let write: Write | undefined;
  let grant: Grant | undefined;
  let result: CallResult | undefined;
  let refusal: ChatKitError | undefined;
  try {
    // Claim the idempotency key. If the key already has a stored answer, return that answer.
    stopIfAborted(call);
    write = kind.writes ? beginWrite(call) : undefined;
    const stored = write?.key && await claimKey(call, write.holds, write.key, write.firstLock);
    if (stored) return await replay(call, stored);

    // Lock and load the record. For `get` the load is the whole call, so the entitlement is checked first.
    if (entitlement && !declared.execute) grant = await assertEntitlement(call, entitlement, target?.id);
    const record =
      await (write ? lockAndLoad(call, write.holds) : target && (kind.load ?? load)(call, target));
    trace.recordId = record?.id;
    const timerKey = timer && record && await timer.begin(call, record);

    // Check the state, the policy, the version, the guard, the confirmation and the entitlement.
    check(call, record);
    if (declared.guard) await guard(call, record);
    if (declared.confirm) await confirm(call, record);
    stopIfAborted(call, write?.holds);
    if (entitlement) grant ??= await assertEntitlement(call, entitlement, record?.id);

    // Store what a retry will need if the process dies during `execute`.
    const firstKey = write?.key && write.holds.key && await firstEffectKey(call, record, write.key);
    if (write?.followUp && !write.transaction) await write.followUp.beforeExecute(record);

    // Execute. From here on an abort only reaches `execute`'s signal, and the call runs to its end.
    stopIfAborted(call, write?.holds);
    const effectKey = (): string => firstKey ?? timerKey ?? effectKeyOf(call, record, write?.key);
    const work = { record, write, entitlementView: toJson(grant?.view), effectKey, runInner };
    if (!write?.transaction) return result = await execute(call, work);
    return result = await inTransaction(
      call,
      write,
      write.transaction,
      (inside, unit) => trackCreated(inside, unit, () => execute(inside, work)),
    );
  } catch (thrown) {
    throw refusal = refusalFor(trace, thrown, write?.applied);
  } finally {
    // Store the outcome. None of these rejects. The locks are released last, so the next write sees all of it.
    if (write?.holds.key) await storeAnswer(call, write, result ?? refusal);
    if (write?.followUp && write.applied) await write.followUp.afterWrite(write.applied);
    if (timer && write) await timer.end(call, write, refusal);
    if (grant) await settle(call, grant, { success: !!result, applied: !!write?.applied });
    if (write?.holds.locks.size) await write.holds.unlock();
  }
}
