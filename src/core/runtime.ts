import type { Runtime } from "./call/call.ts";
import { Trace } from "./call/trace.ts";
import { checkOptions } from "./check-options.ts";
import type { Definition } from "./declare/api.ts";
import { mistake } from "./declare/mistakes.ts";
import {
  type Compiled,
  type Operation,
  operationBehind,
  OPERATIONS,
  type RecordType,
} from "./declare/operation.ts";
import { memoryHistory } from "./storage/memory-history.ts";
import type { KitHooks } from "./call/kit-options.ts";
import { LedgerQueue } from "./scope/ledger-queue.ts";
import { memoryLedger } from "./storage/memory-ledger.ts";
import { prepareLinks } from "./results/links.ts";
import { memoryScheduler } from "./storage/memory-scheduler.ts";
import { Waiters } from "./features/waiting/waiters.ts";

/** The key under which a kit keeps its runtime. It is an ordinary property, so `{ ...kit }` keeps it. */
export const RUNTIME: unique symbol = Symbol.for("@afford/chat-kit/runtime");

/** Builds a kit's internal state from its declarations and options. Throws if they are wrong. */
export function createRuntime(hooks: KitHooks, definitions: readonly Definition[]): Runtime {
  const operations = collect(definitions, hooks);
  const types = new Map<string, RecordType>();
  for (const { type } of operations.values()) if (type) types.set(type.name, type);
  checkOptions(hooks, [...operations.values()]);
  const queue = new LedgerQueue(hooks.ledger ?? memoryLedger(), !!hooks.ledger);
  const { history = memoryHistory(), scheduler = memoryScheduler() } = hooks;
  return {
    hooks,
    operations,
    types,
    links: prepareLinks(operations),
    queue,
    followsWrites: [...types.values()].some(({ isFollowed }) => isFollowed),
    history,
    scheduler,
    waiters: new Waiters(history, (error) => new Trace(hooks).report(error, "history")),
    workers: new Set(),
  };
}

/** The runtime of a kit, or of a wrapper around one. `user` is the function that needs it. */
export function runtimeOf(kit: object, user: string): Runtime {
  const runtime = (kit as { [RUNTIME]?: Runtime } | undefined)?.[RUNTIME];
  if (runtime) return runtime;
  throw new TypeError(
    `Cannot use ${user} on a remote kit: pass the kit that createKit made, or a { ...kit } wrapper of it`,
  );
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
