import type { Runtime } from "./call/call.ts";
import { synchronous } from "./call/hooks.ts";
import { visibleTo } from "./call/permissions.ts";
import { refusalFor, Trace } from "./call/trace.ts";
import { describeEnvelope, describeWith } from "../contract/describe.ts";
import type { AuthInfo, CapabilityInfo, Kit, TypedKit, UntypedApi } from "../contract/kit.ts";
import { MEMORY_WORKER } from "../contract/memory-worker.ts";
import { checkRoutes } from "../contract/routes.ts";
import { DEFAULT_TEXT_BUDGET, TEXT_BUDGET } from "../contract/text-budget.ts";
import type { CallResult } from "../contract/wire.ts";
import type { ApiOf, Capability, KitApi, RecordWriteOf, Resource } from "./declare/api.ts";
import type { Definition } from "./declare/contexts.ts";
import type { Subscriber } from "./declare/subscribers.ts";
import type { KitHooks } from "./call/kit-options.ts";
import { runPipeline } from "./pipeline/pipeline.ts";
import { RUNTIME } from "./call/runtime-of.ts";
import { createRuntime } from "./create-runtime.ts";
import { authenticate } from "./pipeline/authenticate.ts";
import { shareMemoryWorker } from "./features/work/memory-worker.ts";
import { isInMemory } from "./storage/in-memory.ts";
import type { MemoryScheduler } from "./storage/memory-scheduler.ts";

/** The options of `createKit`. */
export interface KitOptions<
  Ctx,
  Principal,
  Resources = Resource<Ctx, Principal>,
  Capabilities = Capability<Ctx, Principal>,
  IsOperator extends boolean = boolean,
  On extends string = string,
> extends KitHooks<Ctx, Principal> {
  /** The resources, from `defineResource`. */
  resources?: readonly (Resources & Definition<Ctx, Principal>)[];
  /** The capabilities that belong to no record, from `defineCapability`. */
  capabilities?: readonly (Capabilities & Definition<Ctx, Principal>)[];
  /** Code that is told of each committed write, by names that you choose. Stored events go by those names. */
  subscribers?: Record<
    string,
    // A subscriber that was declared apart from the kit has `string` for its names, which start-up checks.
    Subscriber<NoInfer<Ctx>, string extends On ? On : NoInfer<RecordWriteOf<ApiOf<Resources>>>>
  >;
  /** Whether a caller is an operator. Setting this adds the resource `failure`, for those callers alone. */
  operator?(principal: NoInfer<Principal>): IsOperator;
}

/**
 * Creates a kit from resources and capabilities. Throws a TypeError if the declarations or the options are wrong.
 *
 * @example
 * ```ts
 * import { createKit, type Resource } from "@afford/chat-kit";
 *
 * declare const db: { userOf(token?: string): Promise<{ id: string } | null> };
 * declare const invoice: Resource<{ db: typeof db }, { id: string }>;
 *
 * const kit = createKit({ resources: [invoice], ctx: { db }, principal: (auth) => db.userOf(auth?.token) });
 * const envelope = await kit.call("invoice_get", { id: "i1" }, { token: "..." });
 * console.log(envelope.allowed_next_actions);
 * ```
 */
export function createKit<
  Ctx,
  Principal,
  Resources extends Resource = Resource<Ctx, Principal, UntypedApi>,
  Capabilities extends Capability = Capability<Ctx, Principal>,
  IsOperator extends boolean = never,
  On extends string = never,
>(
  options: KitOptions<Ctx, Principal, Resources, Capabilities, IsOperator, On>,
): TypedKit<KitApi<Resources | Capabilities, IsOperator>> {
  const hooks = options as KitHooks;
  const runtime = createRuntime(hooks, [...options.resources ?? [], ...options.capabilities ?? []]);
  const served = [...runtime.operations.values()].filter(({ declared }) => !declared.internal);
  const infos = new Map(served.map(({ info }) => [info.name, info]));
  checkRoutes([...infos.values()]);

  const kit: Kit & { [RUNTIME]: Runtime; [TEXT_BUDGET]?: number } = {
    [RUNTIME]: runtime,
    [TEXT_BUDGET]: hooks.textBudget,
    ...memoryWorkerOf(runtime),
    list: () => [...infos.values()],
    listFor: (auth) => listFor(runtime, auth),
    get: (name) => infos.get(name),
    call: (name, args, auth, options = {}) =>
      runPipeline(runtime, { name: String(name), args, from: { auth }, options }),
    describe: (name, result) => describe(runtime, name, result),
  };
  // The pipeline checks every result against its declaration, which is where these types come from.
  return kit as Kit as TypedKit<KitApi<Resources | Capabilities, IsOperator>>;
}

/** The member through which a surface runs the kit's timers and events, if they are in memory. */
function memoryWorkerOf(runtime: Runtime): object | undefined {
  const { scheduler, needsWorker } = runtime;
  if (!isInMemory(scheduler) || !needsWorker) return undefined;
  return { [MEMORY_WORKER]: shareMemoryWorker(runtime, scheduler as MemoryScheduler) };
}

async function listFor(runtime: Runtime, auth: AuthInfo | undefined): Promise<CapabilityInfo[]> {
  const trace = new Trace(runtime.hooks);
  try {
    const caller = await authenticate(runtime, trace, auth);
    return visibleTo(caller);
  } catch (thrown) {
    throw refusalFor(trace, thrown, "visible");
  }
}

function describe(runtime: Runtime, name: string, result: CallResult): string {
  const budget = runtime.hooks.textBudget ?? DEFAULT_TEXT_BUDGET;
  const operation = runtime.operations.get(name);
  // A resource's `describe` is written for its own view, and not for a query's.
  const hooks = operation?.declared.view ? undefined : operation?.type?.hooks;
  if (hooks?.describe && !("items" in result)) {
    try {
      const text = synchronous("describe", hooks.describe(result.data, result.state));
      if (typeof text !== "string") throw new TypeError("`describe` must return a string");
      return describeWith(text, result, budget);
    } catch (error) {
      new Trace(runtime.hooks, name).report(error, "describe");
    }
  }
  return describeEnvelope(result, budget);
}
