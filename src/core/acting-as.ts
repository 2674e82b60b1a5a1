import type { At, CallOptions, Kit } from "./contract/kit.ts";
import type { CallResult } from "./contract/wire.ts";
import type { UntypedApi } from "./declare/api.ts";
import { runPipeline } from "./pipeline.ts";
import { runtimeOf } from "./runtime.ts";
import { isNobody } from "./steps/authenticate.ts";

/** Calls a kit as one principal. It is no `Kit`, so that nobody serves it by mistake. */
export interface Actor<Api = UntypedApi> {
  /** Runs a capability, an `internal` one too. Rejects only with a `ChatKitError`. */
  call<Name extends string>(
    name: string extends Name ? Name : keyof Api & string,
    ...rest: ActorParameters<string extends Name ? unknown : At<At<Api, Name>, "args">>
  ): Promise<string extends Name ? CallResult : At<At<Api, Name>, "result">>;
}

/** What follows the name in an actor's call. Arguments may be left out where none is required. */
export type ActorParameters<Args> = Record<never, never> extends Args ? [args?: Args, options?: CallOptions]
  : [args: Args, options?: CallOptions];

/**
 * Calls a kit from its own process as a principal that you vouch for: in a webhook, a worker or a script. It skips
 * `principal`, scopes and `visible`, and reaches `internal` capabilities. Every other step applies.
 *
 * @example
 * ```ts
 * import { actingAs, type Kit } from "@afford/chat-kit";
 *
 * declare const kit: Kit;
 *
 * const provider = actingAs(kit, { id: "payment-provider" });
 * await provider.call("payment_capture", { id: "p1" }, { idempotencyKey: "evt_123" });
 * ```
 */
export function actingAs<Api = UntypedApi>(
  kit: Omit<Kit, "call"> & { "~api"?: Api },
  principal: unknown,
): Actor<Api> {
  const runtime = runtimeOf(kit, "actingAs");
  if (isNobody(principal)) throw new TypeError("Cannot use actingAs: it needs a principal");
  const call = (name: string, args?: unknown, options: CallOptions = {}): Promise<CallResult> =>
    runPipeline(runtime, { name: String(name), args, from: { principal }, options });
  // The types of `call` were proved on the declarations, as the kit's own were.
  return { call } as Actor<Api>;
}
