import { quote } from "../../../base/text.ts";
import type { Caller, Runtime, Target } from "../../call/call.ts";
import { idScopeOf, recordKeyOf } from "../../call/identity.ts";
import { observe } from "../../call/observe.ts";
import { runHook } from "../../call/hooks.ts";
import { refusalFor, Trace } from "../../call/trace.ts";
import { ChatKitError } from "../../../contract/error.ts";
import type { Operation } from "../../declare/operation.ts";
import { runCall } from "../../pipeline/pipeline.ts";
import { isNobody, trust } from "../../pipeline/authenticate.ts";
import { parseArguments } from "../../pipeline/input.ts";
import { load } from "../../pipeline/load.ts";
import { wasRemoved } from "./notes.ts";
import type { StoredTimer } from "../../storage/scheduler.ts";
import { reportRefusal, TimerRun } from "./timer-run.ts";
import { timerFor, type WakeUp } from "./wake-up.ts";

const OPTIONS = { surface: "timer" };

/** The delays of a wake-up that could not tell whether its transition is due. Such a wake-up is retried for ever. */
const FIRST_DELAY_MS = 500;
const MAX_DELAY_MS = 5 * 60 * 1000;

/** Handles a timer that has been taken, and returns whether its transition ran. If it rejects, the timer comes back. */
export async function fire(runtime: Runtime, timer: StoredTimer, now: () => number): Promise<boolean> {
  const wakeUp = JSON.parse(timer.data) as WakeUp;
  const { made, next } = await wakeRecord(runtime, wakeUp, now);
  if (next) {
    const again = timerFor(next.wakeUp, next.at, now());
    // Under its own id it would be skipped. That happens where the scheduler's clock is ahead of this one.
    if (again.id === timer.id) again.id = crypto.randomUUID();
    await runtime.scheduler.save({ timers: [again], notes: [] });
    if (again.at <= Date.now()) runtime.workers.forEach((alert) => alert());
  }
  await runtime.scheduler.finish(timer.id);
  return made;
}

interface Ending {
  made: boolean;
  next?: { wakeUp: WakeUp; at: number };
}

async function wakeRecord(runtime: Runtime, wakeUp: WakeUp, now: () => number): Promise<Ending> {
  const { resource, id, tenant, errors = 0 } = wakeUp;
  const type = runtime.types.get(resource);
  const move = type?.timed.find(({ operation }) => operation.local === wakeUp.move);
  const operation = wakeUp.otherwise && move?.otherwise || move?.operation;
  const trace = new Trace(runtime.hooks, operation?.info.name ?? `${resource}_${wakeUp.move}`);
  trace.timer = { resource, id, tenant };
  if (!type || !move || !operation) {
    trace.report(
      new Error(
        `Dropped a timer of ${resource} ${
          quote(id)
        }: "${wakeUp.move}" is no longer a transition with a \`due\``,
      ),
      "timer",
    );
    return { made: false };
  }

  // `onCall` is called for a wake-up only if it attempts the transition.
  Object.assign(trace, { isSilent: true, resource });
  const run = new TimerRun(move, wakeUp, now);
  const target = { type, id };
  let caller: Caller | undefined;
  let refusal: ChatKitError | undefined;
  try {
    caller = await systemCaller(runtime, trace, target, tenant);
    const call = caller && await parseArguments(caller, unattended(operation), { id }, OPTIONS);
    if (call) await observe(runtime.hooks, trace, OPTIONS, () => runCall({ ...call, timer: run }));
  } catch (thrown) {
    refusal = refusalFor(trace, thrown);
  }

  if (run.outcome !== "undecided") {
    const base: WakeUp = {
      resource,
      id,
      move: wakeUp.move,
      tenant,
      otherwise: run.next?.otherwise || undefined,
    };
    return { made: run.outcome === "made", next: run.next && { wakeUp: base, at: run.next.at } };
  }
  const cannotLoad = caller ? refusal?.code === "NOT_FOUND" && await isMissing(caller, target) : !refusal;
  if (cannotLoad) {
    const isExpected = wakeUp.precaution ||
      caller && await wasRemoved(runtime.scheduler, recordKeyOf(target, caller.principal));
    if (!isExpected) {
      trace.report(new Error(`Dropped a timer: \`system\` can't load ${resource} ${quote(id)}`), "timer");
    }
    return { made: false };
  }
  if (refusal?.kind === "busy") return { made: false, next: { wakeUp, at: now() + FIRST_DELAY_MS } };
  if (refusal) reportRefusal(trace, refusal);
  const delay = Math.min(FIRST_DELAY_MS * 2 ** errors, MAX_DELAY_MS);
  return { made: false, next: { wakeUp: { ...wakeUp, errors: errors + 1 }, at: now() + delay } };
}

/** The caller that the kit's `system` names for a record, if it names one. */
async function systemCaller(
  runtime: Runtime,
  trace: Trace,
  { type, id }: Target,
  tenant: string | undefined,
): Promise<Caller | undefined> {
  const { hooks } = runtime;
  const about = { resource: type.name, id, tenant, ctx: hooks.ctx };
  const principal = await runHook({ runtime, unit: undefined }, () => hooks.system?.(about));
  if (isNobody(principal)) return undefined;
  // Otherwise it would change another tenant's record with the same id.
  if (!hooks.tenant && (idScopeOf(type, principal) ?? tenant) !== tenant) {
    throw new TypeError(
      `\`system\` must return a principal whose \`idScope\` is the \`tenant\` that it is given`,
    );
  }
  return trust(runtime, trace, principal);
}

/** A transition as a timer runs it: with no policy, no confirmation and no idempotency key. */
function unattended(operation: Operation): Operation {
  return {
    ...operation,
    info: { ...operation.info, idempotency_key: undefined },
    declared: { ...operation.declared, confirm: undefined, allows: () => true },
  };
}

/** Whether it is the timer's own record that was not found, and not one that its `locks` names. */
function isMissing(caller: Caller, target: Target): Promise<boolean> {
  return load(caller, target).then(
    () => false,
    (error) => ChatKitError.is(error) && error.code === "NOT_FOUND",
  );
}
