import { clip } from "../base/text.ts";
import { type Call, detached } from "./call.ts";
import type { ChatKitError } from "./contract/error.ts";
import { TRACEPARENT } from "./contract/kit.ts";
import type { CallResult } from "./contract/wire.ts";
import { callerOf } from "./steps/access.ts";

/** Runs a call, and then tells `onCall` how it went. */
export async function observe(call: Call, run: () => Promise<CallResult>): Promise<CallResult> {
  const started = performance.now();
  let refusal: ChatKitError | undefined;
  try {
    return await run();
  } catch (error) {
    throw refusal = error as ChatKitError;
  } finally {
    const { surface = "direct", traceparent = "" } = call.options;
    const event = {
      callId: call.callId,
      capability: clip(call.name, 128),
      resource: call.operation?.info.resource,
      id: call.id && clip(call.id, 256),
      surface,
      outcome: refusal ? "error" as const : "ok" as const,
      code: refusal?.code,
      durationMs: performance.now() - started,
      caller: undefined as string | undefined,
      replayed: call.replayed,
      traceparent: TRACEPARENT.test(traceparent) ? traceparent : undefined,
    };
    const report = (error: unknown): void => call.report(error, "onCall");
    if (call.principal != null) detached(() => event.caller = callerOf(call), report);
    detached(() => call.runtime.hooks.onCall!(event), report);
  }
}
