// What a kit from createKit, or a wrapper of one, can tell beyond the `Kit` interface.
import { logHiddenError } from "../../contract/error.ts";
import type { Runtime } from "../../core/call/call.ts";
import type { Kit } from "../../contract/kit.ts";
import type { ErrorSite } from "../../core/call/kit-options.ts";
import { RUNTIME } from "../../core/call/runtime-of.ts";

/** The kit's runtime, or undefined for a remote kit. */
export function localRuntime(kit: Kit): Runtime | undefined {
  return (kit as { [RUNTIME]?: Runtime })[RUNTIME];
}

/**
 * Calls the listener whenever `onError` is called. The author's own hook still runs, and their options object
 * is not changed.
 */
export function listenToErrors(runtime: Runtime, listener: (error: unknown, where: ErrorSite) => void): void {
  const { hooks } = runtime;
  function onError(error: unknown, where: ErrorSite): unknown {
    listener(error, where);
    return (hooks.onError ?? logHiddenError)(error, where);
  }
  Object.assign(runtime, { hooks: Object.create(hooks, { onError: { value: onError } }) });
}
