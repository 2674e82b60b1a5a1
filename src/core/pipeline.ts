import { toJson } from "../base/json.ts";
import { fieldsOf } from "../base/objects.ts";
import type { Applied, Call, Caller, Runtime } from "./call/call.ts";
import { Holds, stopIfAborted } from "./call/holds.ts";
import { asName } from "./call/identity.ts";
import { refusalFor, type Trace } from "./call/trace.ts";
import type { ChatKitError } from "./contract/error.ts";
import type { AuthInfo, CallOptions } from "./contract/kit.ts";
import type { CallResult } from "./contract/wire.ts";
import { buildEnvelope } from "./results/envelope.ts";
import { withOpenActions } from "./results/next-actions.ts";
import { authenticate } from "./steps/authenticate.ts";
import { check } from "./steps/check.ts";
import { confirm } from "./steps/confirm.ts";
import { effectKeyOf, firstEffectKey } from "./steps/effect-key.ts";
import { assertEntitlement, type Grant, settle } from "./steps/entitlement.ts";
import { execute } from "./steps/execute.ts";
import { answerOf, claimKey, type KeyEntry, keyEntryOf, replay } from "./steps/idempotency.ts";
import { parseArguments } from "./steps/input.ts";
import { load } from "./steps/load.ts";
import { lookUp } from "./steps/look-up.ts";
import { lockAndLoad } from "./steps/record-lock.ts";

/** A call as it arrives from a surface. */
export interface Request {
  name: string;
  args: unknown;
  auth: AuthInfo | undefined;
  options: CallOptions;
}

/** Runs one call, whatever surface it came from. Rejects only with a ChatKitError. */
export async function runPipeline(runtime: Runtime, trace: Trace, request: Request): Promise<CallResult> {
  let caller: Caller | undefined;
  try {
    // Who is calling, what, and with which arguments.
    caller = await authenticate(runtime, trace, request.auth);
    const operation = lookUp(caller, request.name);
    const call = await parseArguments(caller, operation, request.args, request.options);
    stopIfAborted(call);
    return await runCall(call);
  } catch (thrown) {
    const refusal = refusalFor(trace, thrown);
    throw caller ? withOpenActions(caller, refusal) : refusal;
  }
}

async function runCall(call: Call): Promise<CallResult> {
  const { operation: { kind, declared }, runtime: { hooks: { entitlement } }, target, trace } = call;
  const holds = kind.writes ? new Holds(call) : undefined;
  let key: KeyEntry | undefined;
  let grant: Grant | undefined;
  let applied: Applied | undefined;
  let result: CallResult | undefined;
  let refusal: ChatKitError | undefined;
  try {
    // A write that has been answered before gets that answer again.
    key = call.key && keyEntryOf(call, call.key);
    const stored = holds && key && await claimKey(call, holds, key);
    if (stored) return await replay(call, stored);

    // For `get` the load is the work itself, so it is paid for first.
    if (entitlement && !declared.execute) grant = await assertEntitlement(call, entitlement, target?.id);
    const record = target && await (holds ? lockAndLoad(call, holds, target) : load(call, target));
    trace.recordId = record?.id;

    // Whether the record, the caller, the person and the plan all allow it.
    check(call, record);
    if (declared.confirm) await confirm(call, record);
    stopIfAborted(call, holds);
    if (entitlement) grant ??= await assertEntitlement(call, entitlement, record?.id);
    const allowance = toJson(grant?.view);
    const firstKey = key && holds?.key && await firstEffectKey(call, record, key);

    // From here on, an abort only tells `execute`: the call runs to its end.
    stopIfAborted(call, holds);
    const returned = await execute(call, {
      record,
      holds,
      effectKey: () => firstKey ?? effectKeyOf(call, record, key),
    });
    if (kind.writes) applied = { id: trace.recordId = record?.id ?? asName(fieldsOf(returned).id) };
    return result = await buildEnvelope(call, record, returned, allowance);
  } catch (thrown) {
    throw refusal = refusalFor(trace, thrown, applied);
  } finally {
    // None of these rejects. The locks go last, so the next write finds this one settled.
    const ending = result ?? refusal;
    if (holds?.key) await holds.key.end(key && applied && ending && answerOf(call, key, applied, ending));
    if (grant) await settle(call, grant, { success: !!result, applied: !!applied });
    if (holds?.locks.size) await holds.unlock();
  }
}
