import type { Runtime } from "./call/call.ts";
import { synchronous } from "./call/hooks.ts";
import { observe } from "./call/observe.ts";
import { visibleTo } from "./call/permissions.ts";
import { refusalFor, Trace } from "./call/trace.ts";
import { checkOptions } from "./check-options.ts";
import { describeEnvelope, describeWith, TEXT_BUDGET } from "./contract/describe.ts";
import type { AuthInfo, CapabilityInfo, Kit, TypedKit } from "./contract/kit.ts";
import { checkRoutes } from "./contract/routes.ts";
import type { CallResult } from "./contract/wire.ts";
import type { ApiOf, Capability, Definition, Resource, UntypedApi } from "./declare/api.ts";
import { mistake } from "./declare/mistakes.ts";
import { type Compiled, type Operation, operationBehind, OPERATIONS } from "./declare/operation.ts";
import type { KitHooks } from "./kit-options.ts";
import { LedgerQueue } from "./once/ledger-queue.ts";
import { memoryLedger } from "./once/memory-ledger.ts";
import { runPipeline } from "./pipeline.ts";
import { authenticate } from "./steps/authenticate.ts";

/** What a kit is made of. */
export interface KitOptions<
  Ctx,
  Principal,
  Resources = Resource<Ctx, Principal>,
  Capabilities = Capability<Ctx, Principal>,
> extends KitHooks<Ctx, Principal> {
  /** The kinds of record. */
  resources?: readonly (Resources & Definition<Ctx, Principal>)[];
  /** The capabilities that belong to no record. */
  capabilities?: readonly (Capabilities & Definition<Ctx, Principal>)[];
}

/** Creates a kit from resources and capabilities. Throws if they, or the options, don't fit together. */
export function createKit<
  Ctx,
  Principal,
  Resources extends Resource = Resource<Ctx, Principal, UntypedApi>,
  Capabilities extends Capability = Capability<Ctx, Principal>,
>(options: KitOptions<Ctx, Principal, Resources, Capabilities>): TypedKit<ApiOf<Resources | Capabilities>> {
  const hooks = options as KitHooks;
  const operations = collect([...options.resources ?? [], ...options.capabilities ?? []], hooks);
  const infos = [...operations.values()].map(({ info }) => info);
  checkOptions(hooks, [...operations.values()]);
  checkRoutes(infos);
  const queue = new LedgerQueue(hooks.ledger ?? memoryLedger(), !!hooks.ledger);
  const runtime: Runtime = { hooks, operations, queue };

  const kit: Kit = {
    list: () => [...infos],
    listFor: (auth) => listFor(runtime, auth),
    get: (name) => operations.get(name)?.info,
    call(name, args, auth, options = {}): Promise<CallResult> {
      const trace = new Trace(hooks, String(name));
      return observe(
        hooks,
        trace,
        options,
        () => runPipeline(runtime, trace, { name: String(name), args, auth, options }),
      );
    },
    describe: (name, result) => describe(runtime, name, result),
  };
  // The types of `call` were proved on the declarations, which the pipeline holds every result to.
  return kit as TypedKit<ApiOf<Resources | Capabilities>>;
}

function collect(definitions: readonly Definition[], { repair }: KitHooks): Map<string, Operation> {
  const operations = new Map<string, Operation>();
  for (const definition of definitions) {
    const compiled = (definition as Partial<Compiled> | undefined)?.[OPERATIONS];
    if (!compiled) {
      throw mistake(String(definition?.name), "pass it through defineResource or defineCapability");
    }
    for (const declared of compiled) {
      // Kits may share a definition, so one kit's default goes in a copy.
      const operation = repair === false ? { ...declared, info: { repair, ...declared.info } } : declared;
      const { info } = operation;
      if (operations.has(info.name)) throw mistake(info.name, "the name collides with another's; rename one");
      operations.set(info.name, operation);
      operationBehind.set(info, operation);
    }
  }
  return operations;
}

async function listFor(runtime: Runtime, auth: AuthInfo | undefined): Promise<CapabilityInfo[]> {
  const trace = new Trace(runtime.hooks);
  try {
    const caller = await authenticate(runtime, trace, auth);
    trace.step = "visible";
    return visibleTo(caller);
  } catch (thrown) {
    throw refusalFor(trace, thrown);
  }
}

function describe(runtime: Runtime, name: string, result: CallResult): string {
  const budget = runtime.hooks.textBudget ?? TEXT_BUDGET;
  const hooks = runtime.operations.get(name)?.type?.hooks;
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
