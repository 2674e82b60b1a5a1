import type { Call } from "./call.ts";
import type { ChatKitError } from "./contract/error.ts";
import type { CallResult } from "./contract/wire.ts";
import { stopIfAborted } from "./steps/abort.ts";
import { authenticate, lookUp } from "./steps/access.ts";
import { check } from "./steps/check.ts";
import { confirm } from "./steps/confirm.ts";
import { dependsOnVersion, rememberEffectKey } from "./steps/effect-key.ts";
import { assertEntitlement, settle } from "./steps/entitlement.ts";
import { buildEnvelope } from "./steps/envelope.ts";
import { execute } from "./steps/execute.ts";
import { claimKey, replay, storeAnswer } from "./steps/idempotency.ts";
import { parseInput } from "./steps/input.ts";
import { load } from "./steps/load.ts";
import { withOpenActions } from "./steps/next-actions.ts";
import { lockAndLoad } from "./steps/record-lock.ts";

/** Runs one call, whatever surface it came from. Rejects only with a ChatKitError. */
export async function runPipeline(call: Call, args: unknown): Promise<CallResult> {
  let result: CallResult | undefined;
  let refusal: ChatKitError | undefined;
  try {
    // Who is calling, what, and with which arguments.
    await authenticate(call);
    lookUp(call);
    await parseInput(call, args);
    stopIfAborted(call);
    const { kind, loads, declared } = call.operation;
    const { entitlement } = call.runtime.hooks;

    // A write that has been answered before gets that answer again.
    const stored = call.idempotencyKey && await claimKey(call);
    if (stored) return await replay(call, stored);

    // For `get` the load is the work itself, so it is paid for first.
    if (entitlement && kind === "get") await assertEntitlement(call, entitlement);
    if (kind === "transition") await lockAndLoad(call);
    else if (loads) await load(call);

    // Whether the record, the caller, the person and the plan all allow it.
    check(call);
    if (declared.confirm) await confirm(call);
    if (entitlement && kind !== "get") await assertEntitlement(call, entitlement);
    if (call.key && dependsOnVersion(call)) await rememberEffectKey(call);

    // From here on, an abort only tells `execute`: the call runs to its end.
    stopIfAborted(call);
    const outcome = kind === "get" ? call.current : await execute(call);
    return result = await buildEnvelope(call, outcome);
  } catch (thrown) {
    throw refusal = withOpenActions(call, call.refusalFor(thrown));
  } finally {
    // None of these rejects. The lock goes last, so the next write finds this one settled.
    if (call.key) await storeAnswer(call, result, refusal);
    if (call.grant) await settle(call, result !== undefined);
    if (call.lock) await call.lock.end();
  }
}
