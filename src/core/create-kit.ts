import { misspells } from "../schema/spelling.ts";
import { Call, type Runtime, synchronous } from "./call.ts";
import { describeEnvelope, describeWith, TEXT_BUDGET } from "./contract/describe.ts";
import type { CapabilityInfo, Kit, TypedKit } from "./contract/kit.ts";
import { checkRoutes } from "./contract/routes.ts";
import type { CallResult } from "./contract/wire.ts";
import type { ApiOf, Capability, Definition, Resource, UntypedApi } from "./declare/api.ts";
import { mistake } from "./declare/mistakes.ts";
import { type Compiled, type Operation, operationBehind, OPERATIONS } from "./declare/operation.ts";
import type { KitHooks } from "./kit-options.ts";
import { observe } from "./observe.ts";
import { LedgerQueue } from "./once/ledger-queue.ts";
import { memoryLedger } from "./once/memory-ledger.ts";
import { runPipeline } from "./pipeline.ts";
import { authenticate, isVisible } from "./steps/access.ts";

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

/** Puts declarations behind one pipeline. Throws where they, or the options, don't fit together. */
export function createKit<
  Ctx,
  Principal,
  Resources extends Resource = Resource<Ctx, Principal, UntypedApi>,
  Capabilities extends Capability = Capability<Ctx, Principal>,
>(options: KitOptions<Ctx, Principal, Resources, Capabilities>): TypedKit<ApiOf<Resources | Capabilities>> {
  const hooks = options as KitHooks;
  const operations = collect([...options.resources ?? [], ...options.capabilities ?? []], hooks);
  const infos = [...operations.values()].map(({ info }) => info);
  checkHooks(hooks, operations);
  checkRoutes(infos);
  const queue = new LedgerQueue(hooks.ledger ?? memoryLedger(), !!hooks.ledger);
  const runtime: Runtime = { hooks, operations, queue };

  const kit: Kit = {
    list: () => [...infos],
    listFor: (auth) => listVisible(new Call(runtime, "", auth), infos),
    get: (name) => operations.get(name)?.info,
    call(name, args, auth, callOptions): Promise<CallResult> {
      const call = new Call(runtime, String(name), auth, callOptions);
      return hooks.onCall ? observe(call, () => runPipeline(call, args)) : runPipeline(call, args);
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

function checkHooks(hooks: KitHooks, operations: Map<string, Operation>): void {
  const fault = (cause: string): TypeError => new TypeError(`Cannot create the kit: ${cause}`);
  // One of these would be missing in silence.
  const misspelt = Object.keys(hooks).find((key) =>
    ["visible", "entitlement", "ledger", "repair"].some((name) => key !== name && misspells(key, name))
  );
  if (misspelt) throw fault(`\`${misspelt}\` is not an option; check its spelling`);
  if (typeof hooks.principal !== "function") {
    throw fault("it needs `principal`, a function from the AuthInfo to the caller");
  }
  const scoped = [...operations.values()].find(({ record }) => record?.hooks.idScope)?.record;
  if (scoped && !hooks.callerId) {
    throw fault(`"${scoped.name}" has an \`idScope\`, so set a \`callerId\` that tells tenants apart`);
  }
  if (hooks.ledger && !(hooks.ledger.leaseMs > 0)) {
    throw fault("`ledger` is not a Ledger; await postgresLedger() or sqliteLedger() first");
  }
  if (!((hooks.lockTimeoutMs ?? 0) >= 0 && (hooks.textBudget ?? 1) > 0)) {
    throw fault("`lockTimeoutMs` and `textBudget` must be positive numbers");
  }
}

async function listVisible(call: Call, infos: CapabilityInfo[]): Promise<CapabilityInfo[]> {
  try {
    await authenticate(call);
    call.step = "visible";
    return infos.filter((info) => isVisible(call, info));
  } catch (thrown) {
    throw call.refusalFor(thrown);
  }
}

function describe(runtime: Runtime, name: string, result: CallResult): string {
  const budget = runtime.hooks.textBudget ?? TEXT_BUDGET;
  const hooks = runtime.operations.get(name)?.record?.hooks;
  if (hooks?.describe && !("items" in result)) {
    try {
      const text = synchronous("describe", hooks.describe(result.data, result.state));
      if (typeof text !== "string") throw new TypeError("`describe` must return a string");
      return describeWith(text, result, budget);
    } catch (error) {
      new Call(runtime, name).report(error, "describe");
    }
  }
  return describeEnvelope(result, budget);
}
