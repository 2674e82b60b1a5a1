import { quote } from "../../../base/text.ts";
import type { Call, Caller, Runtime, Target } from "../../call/call.ts";
import { idScopeOf, recordKeyOf, tenantOf } from "../../call/identity.ts";
import { observer } from "../../call/observe.ts";
import { runHook } from "../../call/run-hook.ts";
import { refusalFor, Trace } from "../../call/trace.ts";
import { ChatKitError } from "../../../contract/error.ts";
import { runInScope } from "../../pipeline/pipeline.ts";
import { openWrite } from "../../pipeline/write-scope.ts";
import { isEndedEarly } from "../../scope/transaction.ts";
import { isNobody, trust } from "../../pipeline/authenticate.ts";
import { parseArguments } from "../../pipeline/input.ts";
import { load } from "../../pipeline/load.ts";
import { wasRemoved } from "./notes.ts";
import type { StoredTimer } from "../../storage/scheduler.ts";
import { reportRefusal, TimerRun } from "./timer-run.ts";
import { timerFor, type WakeUp } from "./wake-up.ts";

const OPTIONS = { surface: "timer" };

/** The kinds of refusal that use up no attempt. */
const NOT_ITS_FAULT: unknown[] = ["busy", "ledger", "lease_lost", "scheduler"];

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
  let ending: RunEnding = {};
  try {
    const principal = await systemPrincipal(runtime, trace, target, wakeUp);
    caller = isNobody(principal)
      ? undefined
      : trust(runtime, trace, principal, { name: "timer", timer: run });
    if (caller) ending = await runTransition(await parseArguments(caller, operation, { id }, OPTIONS), run);
  } catch (thrown) {
    ending = { refusal: refusalFor(trace, thrown, "timer") };
  }

  const { made = false, isDecided, refusal } = ending;
  if (isDecided) {
    const base: WakeUp = {
      resource,
      id,
      move: wakeUp.move,
      tenant,
      idScope: wakeUp.idScope,
      otherwise: run.next?.otherwise || undefined,
    };
    return { made, next: run.next && { wakeUp: base, at: run.next.at } };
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
  return { made, next: { wakeUp: { ...wakeUp, errors: errors + 1 }, at: now() + delay } };
}

/** How far a timer's call got. It is not decided if it failed for a reason outside the transition itself. */
interface RunEnding {
  made?: boolean;
  isDecided?: boolean;
  refusal?: ChatKitError;
}

/** Runs the transition if it is due, and counts a failure before any other call of this process gets the record. */
async function runTransition(call: Call, run: TimerRun): Promise<RunEnding> {
  const { runtime, trace } = call;
  const write = openWrite(call);
  const tell = observer(runtime.hooks, trace, OPTIONS);
  try {
    const { status, result, cause, isIncomplete } = await runInScope(call, write);
    const refusal = ChatKitError.is(result) ? result : undefined;
    tell(refusal);
    if (status === "applied" || status === "unchanged") {
      return { made: status === "applied", isDecided: !isIncomplete };
    }

    // An `execute` that ends its own transaction has failed. As an unknown outcome, it would be tried for ever.
    const hasFailed = run.hasAttempted && (status === "refused" || isEndedEarly(cause)) &&
      !NOT_ITS_FAULT.includes(refusal?.kind);
    if (!hasFailed) return { refusal };
    reportRefusal(trace, refusal!);
    return { isDecided: await run.countFailure(call, write.scope) };
  } finally {
    await write.scope.close();
  }
}

/** The principal that the kit's `system` names for a record, if it names one. */
async function systemPrincipal(
  runtime: Runtime,
  trace: Trace,
  { type, id }: Target,
  { tenant, idScope }: WakeUp,
): Promise<unknown> {
  const { hooks } = runtime;
  const about = { resource: type.name, id, tenant, ctx: hooks.ctx };
  const principal = await runHook(
    { runtime, trace, isInside: false },
    "principal",
    () => hooks.system?.(about),
  );
  if (isNobody(principal)) return undefined;
  // Otherwise it would change another tenant's record with the same id.
  const found = idScopeOf(type, principal);
  // A timer that `wake` has set has only a tenant, which a kit with `tenant` may spell unlike the `idScope`.
  const isRight = idScope !== undefined ? found === idScope : tenant === undefined || found === tenant ||
    !!hooks.tenant && (tenantOf(hooks, principal) ?? tenant) === tenant;
  if (found !== null && !isRight) {
    throw new TypeError("`system` must return a principal whose `idScope` is that of the record's `tenant`");
  }
  return principal;
}

/** Whether it is the timer's own record that was not found, and not one that its `locks` names. */
function isMissing(caller: Caller, target: Target): Promise<boolean> {
  return load(caller, target).then(
    () => false,
    (error) => ChatKitError.is(error) && error.code === "NOT_FOUND",
  );
}
