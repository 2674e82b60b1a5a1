import { fieldsOf } from "../../base/objects.ts";
import type { Call } from "../call/call.ts";
import { stopIfAborted } from "../call/holds.ts";
import { runHook } from "../call/hooks.ts";
import { asName } from "../call/identity.ts";
import type { CallResult } from "../../contract/wire.ts";
import { buildEnvelope } from "../results/envelope.ts";
import { Context, Execution, type Work } from "./execution.ts";

/**
 * Runs the author's `execute`, and builds the envelope from its result. `get` has no `execute`, and returns
 * its record.
 */
export async function execute(call: Call, work: Work): Promise<CallResult> {
  const { operation: { declared, info }, options, trace } = call;
  const { record, write, entitlementView } = work;
  if (!declared.execute) return await buildEnvelope(call, record, record?.current, entitlementView);

  const onReturned = (write ?? call.unit)?.followUp?.track(call, record);
  trace.step = "execute";
  const execution = new Execution(call, work);
  let returned: unknown;
  try {
    returned = await runHook(call, () => declared.execute?.(call.input, new Context(execution)));
  } catch (error) {
    await execution.end(false);
    // A read that stops because the caller aborted is not an internal error.
    if (info.read_only && (error === options.signal?.reason || fieldsOf(error).name === "AbortError")) {
      stopIfAborted(call);
    }
    throw execution.inner ? execution.inner.failureFor(error) : error;
  }
  if (write) {
    write.applied = { id: trace.recordId = record?.id ?? asName(fieldsOf(returned).id), outcome: "applied" };
  }
  onReturned?.(returned);
  const ending = execution.end(true);
  if (ending) await ending;
  const failure = execution.inner?.unit.failure;
  if (failure) throw failure.error;
  return await buildEnvelope(call, record, returned, entitlementView);
}
