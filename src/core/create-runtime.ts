import { declarationChecks } from "../contract/lint.ts";
import type { Runtime, StartFollower } from "./call/call.ts";
import { synchronous } from "./call/hooks.ts";
import type { KitHooks } from "./call/kit-options.ts";
import { Trace } from "./call/trace.ts";
import { checkOptions } from "./check-options.ts";
import type { Definition } from "./declare/contexts.ts";
import { lintDeclaration } from "./declare/lint.ts";
import { mistake } from "./declare/mistakes.ts";
import { type Compiled, type Operation, OPERATIONS, type RecordType } from "./declare/operation.ts";
import { prepareSubscribers } from "./declare/subscribers.ts";
import { runBulk } from "./features/bulk/run-bulk.ts";
import { followWithHistory, readHistory } from "./features/history/history.ts";
import { deliverEvents } from "./features/subscribers/deliver.ts";
import { followWithEvents } from "./features/subscribers/follower.ts";
import { fireTimer } from "./features/timers/fire.ts";
import { followWithTimers } from "./features/timers/follower.ts";
import { followWithWaiters, loadWhenChanged } from "./features/waiting/wait.ts";
import { Waiters } from "./features/waiting/waiters.ts";
import { watchingForDeaths } from "./features/work/deaths.ts";
import { failureResource } from "./features/work/failure-resource.ts";
import { prepareLinks } from "./results/links.ts";
import { LockQueue } from "./scope/lock-queue.ts";
import { memoryHistory } from "./storage/memory-history.ts";
import { memoryLedger } from "./storage/memory-ledger.ts";
import { memoryScheduler } from "./storage/memory-scheduler.ts";

/** Builds a kit's internal state from its declarations and options. Throws if they are wrong. */
export function createRuntime(hooks: KitHooks, definitions: readonly Definition[]): Runtime {
  const operations = collect(definitions, hooks);
  checkOptions(hooks, [...operations.values()]);
  const subscribers = prepareSubscribers(hooks.subscribers, [...operations.values()]);
  if (hooks.operator) addFailures(operations, hooks, () => runtime);
  const types = new Map<string, RecordType>();
  for (const { type } of operations.values()) if (type) types.set(type.name, type);
  const resources = [...types.values()];
  for (const operation of operations.values()) {
    declarationChecks.set(operation.info, () => lintDeclaration(operation));
  }

  const { history = memoryHistory(), scheduler = memoryScheduler() } = hooks;
  const waiters = new Waiters(history, (error) => new Trace(hooks).report(error, "history"));
  // A write pays only for the features that its kit uses.
  const followers: StartFollower[] = [];
  if (resources.some((type) => type.hooks.history)) followers.push(followWithHistory);
  const hasTimers = resources.some((type) => type.timed.length);
  if (hasTimers) followers.push(followWithTimers);
  if (subscribers.size) followers.push(followWithEvents);
  if (resources.some((type) => type.wait)) followers.push(() => followWithWaiters(waiters));
  const runtime: Runtime = {
    hooks,
    operations,
    types,
    links: prepareLinks(operations),
    queue: new LockQueue(hooks.ledger ?? memoryLedger(), !!hooks.ledger),
    history,
    scheduler,
    subscribers,
    needsWorker: hasTimers || subscribers.size > 0,
    kinds: {
      bulk: { run: runBulk },
      history: { answer: readHistory },
      wait: { load: (call, target) => loadWhenChanged(waiters, call, target) },
    },
    followers,
    now: () => Date.now(),
    workers: new Set(),
    wake: watchingForDeaths(
      scheduler,
      (wakeUp, waking) =>
        JSON.parse(wakeUp.data).isSubscriber
          ? deliverEvents(runtime, wakeUp, waking).then(() => false)
          : fireTimer(runtime, wakeUp, waking),
    ),
  };
  return runtime;
}

/** Adds the resource `failure`, which only operators may see. */
function addFailures(operations: Map<string, Operation>, hooks: KitHooks, runtime: () => Runtime): void {
  const isOperator = (principal: unknown): boolean =>
    synchronous("operator", hooks.operator!(principal)) === true;
  for (const [name, operation] of collect([failureResource(runtime, isOperator)], hooks)) {
    if (operations.has(name)) throw mistake(name, "`operator` adds a resource named failure; rename yours");
    operation.type!.isVisibleTo = isOperator;
    operations.set(name, operation);
  }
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
    }
  }
  return operations;
}
