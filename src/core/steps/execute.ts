import type { Call } from "../call.ts";
import type { RecordContext } from "../declare/declarations.ts";
import { holdsLeases, leaseLost, stopIfAborted } from "./abort.ts";
import { effectKeyOf } from "./effect-key.ts";
import { progressFor } from "./progress.ts";

/** Runs the author's `execute`, and returns whatever it did. */
export async function execute(call: Call): Promise<unknown> {
  call.step = "execute";
  const { declared, info } = call.operation;
  const callerSignal = call.options.signal;
  let running = true;
  let effectKey: string | undefined;
  const forward = (): void => call.controller!.abort(callerSignal!.reason);

  const context: Partial<RecordContext<unknown, unknown, unknown, string>> = {
    ctx: call.runtime.hooks.ctx,
    principal: call.principal,
    id: call.id,
    current: call.current,
    progress: progressFor(call),
    get effectKey(): string {
      return effectKey ??= effectKeyOf(call);
    },
    // Not the caller's own signal: hosts abort that after a success too, which would end work left running.
    get signal(): AbortSignal {
      if (!call.controller) {
        call.controller = new AbortController();
        if (running && callerSignal?.aborted) forward();
        else if (running) callerSignal?.addEventListener("abort", forward);
      }
      if (running && !holdsLeases(call)) call.controller.abort(leaseLost());
      return call.controller.signal;
    },
  };

  try {
    const outcome = await declared.execute!(call.input, context);
    call.applied = !info.read_only;
    return outcome;
  } catch (error) {
    // A read that stops because it was told to is no fault.
    if (info.read_only && (error === callerSignal?.reason || Object(error).name === "AbortError")) {
      stopIfAborted(call);
    }
    throw error;
  } finally {
    running = false;
    if (call.controller) callerSignal?.removeEventListener("abort", forward);
  }
}
