import type { Caller, Mode, Runtime } from "../call/call.ts";
import { runHook } from "../call/run-hook.ts";
import type { Trace } from "../call/trace.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { AuthInfo } from "../../contract/kit.ts";

const DIRECT: Mode = { name: "direct" };

/** Finds out who is calling. */
export async function authenticate(
  runtime: Runtime,
  trace: Trace,
  auth: AuthInfo | undefined,
): Promise<Caller> {
  let principal: unknown;
  try {
    principal = await runHook(
      { runtime, trace, isInside: false },
      "principal",
      () => runtime.hooks.principal(auth),
    );
  } catch (error) {
    if (!ChatKitError.is(error)) trace.report(error, "principal");
    else {
      // The caller never sees the `cause`, so an outage would otherwise go unreported.
      if (error.code === "UNAVAILABLE" && error.cause) trace.report(error.cause, "principal");
      throw error;
    }
  }
  if (isNobody(principal)) throw new ChatKitError("UNAUTHENTICATED", "Sign in first");
  trace.principal = principal;
  trace.token = auth?.token;
  return {
    runtime,
    trace,
    principal,
    auth,
    isTrusted: false,
    ctx: runtime.hooks.ctx,
    isInside: false,
    mode: DIRECT,
  };
}

/** A caller that needs no credentials, because the server's own code chose the principal. */
export function trust(runtime: Runtime, trace: Trace, principal: unknown, mode: Mode = DIRECT): Caller {
  trace.principal = principal;
  return {
    runtime,
    trace,
    principal,
    auth: undefined,
    isTrusted: true,
    ctx: runtime.hooks.ctx,
    isInside: false,
    mode,
  };
}

/** Whether a value stands for no caller. `token && find(token)` can give false or an empty string. */
export function isNobody(principal: unknown): boolean {
  return principal == null || principal === false || principal === "";
}
