import type { Caller, Runtime } from "../call/call.ts";
import { runHook } from "../call/run-hook.ts";
import type { Trace } from "../call/trace.ts";
import { ChatKitError } from "../contract/error.ts";
import type { AuthInfo } from "../contract/kit.ts";

/** Finds out who is calling. */
export async function authenticate(
  runtime: Runtime,
  trace: Trace,
  auth: AuthInfo | undefined,
): Promise<Caller> {
  let principal: unknown;
  try {
    principal = await runHook({ runtime, unit: undefined }, () => runtime.hooks.principal(auth));
  } catch (error) {
    if (!ChatKitError.is(error)) trace.report(error);
    else {
      // An outage is worth a report, and its cause reaches nobody else.
      if (error.code === "UNAVAILABLE" && error.cause) trace.report(error.cause);
      throw error;
    }
  }
  if (isNobody(principal)) throw new ChatKitError("UNAUTHENTICATED", "Sign in first");
  trace.principal = principal;
  return { runtime, trace, principal, auth, isTrusted: false, ctx: runtime.hooks.ctx, unit: undefined };
}

/** A caller whom the owner's own code vouches for. */
export function trust(runtime: Runtime, trace: Trace, principal: unknown): Caller {
  trace.principal = principal;
  return {
    runtime,
    trace,
    principal,
    auth: undefined,
    isTrusted: true,
    ctx: runtime.hooks.ctx,
    unit: undefined,
  };
}

/** Whether a value stands for no caller. `token && find(token)` gives false or an empty string for nobody. */
export function isNobody(principal: unknown): boolean {
  return principal == null || principal === false || principal === "";
}
