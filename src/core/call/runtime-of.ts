import type { Runtime } from "./call.ts";

/** The key under which a kit keeps its runtime. It is an ordinary property, so `{ ...kit }` keeps it. */
export const RUNTIME: unique symbol = Symbol.for("@afford/chat-kit/runtime");

/** The runtime of a kit, or of a wrapper around one. `user` is the function that needs it. */
export function runtimeOf(kit: object, user: string): Runtime {
  const runtime = (kit as { [RUNTIME]?: Runtime } | undefined)?.[RUNTIME];
  if (runtime) return runtime;
  throw new TypeError(
    `Cannot use ${user} on a remote kit: pass the kit that createKit made, or a { ...kit } wrapper of it`,
  );
}
