import type { At, CallOptions, Kit, UntypedApi } from "../contract/kit.ts";
import type { CallResult } from "../contract/wire.ts";
import { runPipeline } from "./pipeline/pipeline.ts";
import { runtimeOf } from "./call/runtime-of.ts";
import { isNobody } from "./pipeline/authenticate.ts";

/** Calls a kit as one principal. It is not a `Kit`, so that it cannot be served by mistake. */
export interface Actor<Api = UntypedApi> {
  /** Runs a capability, which may be `internal`. Rejects only with a `ChatKitError`. */
  call<Name extends string>(
    name: string extends Name ? Name : keyof Api & string,
    ...rest: ActorParameters<string extends Name ? unknown : At<At<Api, Name>, "args">>
  ): Promise<string extends Name ? CallResult : At<At<Api, Name>, "result">>;
}

/** What follows the name in an actor's call. Arguments may be left out where none is required. */
export type ActorParameters<Args> = Record<never, never> extends Args ? [args?: Args, options?: CallOptions]
  : [args: Args, options?: CallOptions];

/**
 * Lets a webhook, a worker or a script call a kit as a principal that you choose. These calls skip `principal`,
 * scopes and `visible`, and can use `internal` capabilities. Every other step of the pipeline applies.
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
  // The pipeline checks every result against its declaration, which is where these types come from.
  return { call } as Actor<Api>;
}
