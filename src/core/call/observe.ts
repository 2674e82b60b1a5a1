import { clip } from "../../base/text.ts";
import type { ChatKitError } from "../../contract/error.ts";
import { type CallOptions, TRACEPARENT } from "../../contract/kit.ts";
import type { CallEvent, KitHooks } from "./kit-options.ts";
import { detached } from "./hooks.ts";
import { shownName } from "./identity.ts";
import type { Trace } from "./trace.ts";

/** Runs a call, and then tells `onCall` how it went. */
export function observe<T>(
  hooks: KitHooks,
  trace: Trace,
  options: CallOptions,
  run: () => Promise<T>,
): Promise<T> {
  if (!hooks.onCall) return run();
  const tell = observer(hooks, trace, options);
  return run().then((result) => {
    tell();
    return result;
  }, (refusal: ChatKitError) => {
    tell(refusal);
    throw refusal;
  });
}

/** Starts timing a call, and returns the function that tells `onCall` how it went. */
export function observer(
  hooks: KitHooks,
  trace: Trace,
  options: CallOptions,
): (refusal?: ChatKitError) => void {
  const started = performance.now();
  return (refusal) => {
    if (!hooks.onCall || trace.isSilent) return;
    const { surface = "direct", traceparent = "" } = options;
    const event: CallEvent = {
      callId: trace.callId,
      ...trace.parentId && { parentId: trace.parentId },
      capability: clip(trace.capability ?? "", 128),
      resource: trace.resource,
      id: trace.recordId && clip(trace.recordId, 256),
      surface,
      outcome: refusal ? "error" : "ok",
      code: refusal?.code,
      durationMs: performance.now() - started,
      caller: undefined,
      replayed: trace.replayed,
      traceparent: TRACEPARENT.test(traceparent) ? traceparent : undefined,
    };
    const report = (error: unknown): void => trace.report(error, "onCall");
    if (trace.principal != null) {
      detached(() => event.caller = shownName(hooks, trace.principal, trace.token), report);
    }
    detached(() => hooks.onCall?.(event), report);
  };
}
