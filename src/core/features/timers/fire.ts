// Deals with one wake-up of a timer: looks at its record under the lock, runs the transition if it is due, and stores
// what came of it.
import { quote } from "../../../base/text.ts";
import { ChatKitError } from "../../../contract/error.ts";
import type { Call, Caller, Runtime, Target, Waking } from "../../call/call.ts";
import { idScopeOf, tenantOf } from "../../call/identity.ts";
import { observer } from "../../call/observe.ts";
import { runHook } from "../../call/run-hook.ts";
import { refusalFor, Trace } from "../../call/trace.ts";
import type { TimedTransition } from "../../declare/operation.ts";
import { isNobody, trust } from "../../pipeline/authenticate.ts";
import { parseArguments } from "../../pipeline/input.ts";
import { runInScope } from "../../pipeline/pipeline.ts";
import { openWrite } from "../../pipeline/write-scope.ts";
import { isEndedEarly } from "../../scope/transaction.ts";
import type { TakenWakeUp } from "../../storage/scheduler.ts";
import { death } from "../work/deaths.ts";
import { parkedError } from "../work/failure-resource.ts";
import {
  afterUpdate,
  fromScheduler,
  type Next,
  postpone,
  rowOf,
  type Update,
  updateRows,
  type WakeUpData,
} from "../work/rows.ts";
import { type About, afterAttempt, afterTry, isLive } from "../work/task.ts";
import { newTimer, readTimer, removalName, type Timer, timerName, timerRow } from "./timer.ts";
import { type Finding, TimerRun } from "./timer-run.ts";

/** The kinds of refusal that use up no attempt. */
const NOT_ITS_FAULT: unknown[] = ["ledger", "lease_lost", "scheduler"];

/** How soon a wake-up comes again that found its record locked. */
const BUSY_DELAY_MS = 500;

/** One wake-up, and all that is known of it before its record is loaded. */
interface Firing extends Waking {
  runtime: Runtime;
  trace: Trace;
  wakeUp: TakenWakeUp;
  /** Version 0.2 marked a wake-up as a `precaution` if its write might never be made. */
  data: WakeUpData & { precaution?: true };
  /** Undefined if this server does not know the transition. */
  move: TimedTransition | undefined;
}

/** Deals with a wake-up, and returns whether its transition ran. If it rejects, the wake-up comes back. */
export async function fireTimer(runtime: Runtime, wakeUp: TakenWakeUp, waking: Waking): Promise<boolean> {
  const data: WakeUpData = JSON.parse(wakeUp.data);
  const { resource, id, tenant } = data;
  const type = runtime.types.get(resource);
  const local = type?.renamedTransitions.get(data.move) ?? data.move;
  const move = type?.timed.find(({ operation }) => operation.local === local);
  const operation = data.otherwise && move?.otherwise || move?.operation;
  const trace = new Trace(runtime.hooks, operation?.info.name ?? `${resource}_${local}`);
  // `onCall` is called for a wake-up only if it attempts the transition.
  Object.assign(trace, { isSilent: true, resource, timer: { resource, id, tenant } });
  const firing: Firing = { ...waking, runtime, trace, wakeUp, data, move };

  let run: TimerRun, call: Call;
  try {
    if (!type || !move || !operation) {
      throw new ChatKitError("NOT_FOUND", `This server has no timed transition ${trace.capability}`);
    }
    run = new TimerRun(move, wakeUp, data, waking);
    const caller = await systemCaller(firing, { type, id }, run);
    call = await parseArguments(caller, operation, { id }, { surface: "timer", signal: run.limit.signal });
  } catch (thrown) {
    const refusal = refusalFor(trace, thrown, "timer");
    await countTry(firing, refusal, !!move && refusal.code === "NOT_FOUND");
    return false;
  }
  return await runIfDue(firing, run, call);
}

/** The principal that the kit's `system` names for a record. */
async function systemCaller(
  { runtime, trace, data }: Firing,
  { type, id }: Target,
  run: TimerRun,
): Promise<Caller> {
  const [{ hooks }, { tenant, idScope }] = [runtime, data];
  const about = { resource: type.name, id, tenant, ctx: hooks.ctx };
  const principal = await runHook(
    { runtime, trace, isInside: false },
    "principal",
    () => hooks.system?.(about),
  );
  if (isNobody(principal)) throw cannotLoad(data);
  // Otherwise it would change another tenant's record with the same id.
  const found = idScopeOf(type, principal);
  // A timer that `wake` has set has only a tenant, which a kit with `tenant` may spell unlike the `idScope`.
  const isRight = idScope !== undefined ? found === idScope : tenant === undefined || found === tenant ||
    !!hooks.tenant && (tenantOf(hooks, principal) ?? tenant) === tenant;
  if (found !== null && !isRight) {
    throw new TypeError("`system` must return a principal whose `idScope` is that of the record's `tenant`");
  }
  return trust(runtime, trace, principal, { name: "timer", timer: run });
}

/** Makes the call. Whatever comes of it is stored before any other call of this process gets the record. */
async function runIfDue(firing: Firing, run: TimerRun, call: Call): Promise<boolean> {
  const { runtime, trace, data, wakeUp } = firing;
  const write = openWrite(call);
  const tell = observer(runtime.hooks, trace, call.options);
  try {
    const { status, result, cause, isIncomplete } = await runInScope(call, write).finally(() =>
      run.limit.end()
    );
    const [{ finding }, refusal] = [run, ChatKitError.is(result) ? result : undefined];
    tell(refusal);
    if (status === "applied") {
      if (isIncomplete) await postpone(runtime, wakeUp, run.now() + BUSY_DELAY_MS);
    } else if (firing.signal?.aborted) return false; // the worker has handed the wake-up back
    else if (!refusal) await storeFinding(firing, run, finding!);
    else if (refusal.kind === "busy") await postpone(runtime, wakeUp, run.now() + BUSY_DELAY_MS);
    // An `execute` that ends its own transaction has failed, although its outcome is unknown.
    else if (
      finding?.isAttempted && (status === "refused" || isEndedEarly(cause)) &&
      !NOT_ITS_FAULT.includes(refusal.kind)
    ) {
      await countAttempt(firing, run, finding, refusal);
    } else {
      const isMissing = refusal.code === "NOT_FOUND" && !run.hasRecord;
      await countTry(firing, isMissing ? cannotLoad(data) : refusal, isMissing);
      return false;
    }
    // A row that was named before the record could be loaded has now been replaced by its real one.
    if (finding && data.row && data.row !== finding.name) {
      await update(
        firing,
        data.row,
        (value) => timerRow(data.row!, readTimer(value, data, run.move), undefined, { now: 0 }),
      );
    }
    return status === "applied";
  } finally {
    await write.scope.close();
  }
}

/** Stores what a run found that did not call its transition. */
async function storeFinding(firing: Firing, run: TimerRun, finding: Finding): Promise<void> {
  const { name, about, before, timer, hasDeaths } = finding;
  const schedule = { now: run.now(), spent: run.standsFor };
  if (hasDeaths) firing.trace.report(death(), "timer");
  await update(firing, name, (value) => {
    if (value === run.rows.get(name)) return timerRow(name, before, timer, schedule);
    // A write has come in between, so what was found may be out of date.
    const newer = readTimer(value, about, run.move);
    return newer && rowOf(name, newer, newer, { ...schedule, at: 0 });
  }, run.rows);
}

async function countAttempt(
  firing: Firing,
  run: TimerRun,
  finding: Finding,
  refusal: ChatKitError,
): Promise<void> {
  const { name, about, before, timer } = finding;
  const schedule = { now: run.now(), spent: run.standsFor };
  reportRefusal(firing.trace, refusal);
  await update(firing, name, (value) => {
    // The rollback of a transaction frees its lock, so there may have been an edit or another attempt since.
    const stored = readTimer(value, about, run.move);
    const isSame = stored?.round === before?.round && stored?.attempts === before?.attempts &&
      (!stored || isLive(stored));
    return timerRow(
      name,
      stored,
      isSame ? afterAttempt(timer!, refusal, run.move, run.now()) : stored,
      schedule,
    );
  });
}

/** Counts a try of a timer that could not be attempted, unless the timer has ended. */
async function countTry(firing: Firing, refusal: ChatKitError, isMissing: boolean): Promise<void> {
  const { runtime, trace, wakeUp, data, move, now } = firing;
  const { row, copyOf: spent = wakeUp.id, precaution, resource, id, tenant } = data;
  const isScoped = typeof runtime.types.get(resource)?.hooks.idScope === "function";
  const about: About = { resource, id, move: data.move, tenant, idScope: data.idScope };
  const guessed = { ...about, idScope: data.idScope ?? (isScoped ? tenant : undefined) };
  const name = row ?? timerName(guessed);
  const [removal] = await fromScheduler(runtime.scheduler.read([removalName(guessed)]));
  let isCounted = false;

  await update(
    firing,
    name,
    (value) => {
      const [stored, schedule] = [readTimer(value, about, move), { now: now(), spent }];
      const isRemoved = removal && (isMissing || !move) &&
        (JSON.parse(removal).at ?? 0) >= (stored?.since ?? 0);
      isCounted = false;
      if (isRemoved || !stored && (row || isMissing && precaution)) {
        return timerRow(name, stored, undefined, schedule);
      }
      if (stored && (!isLive(stored) || stored.wakeUp && stored.wakeUp.id !== spent)) {
        return timerRow(name, stored, stored, schedule);
      }
      if (isMissing && stored?.tentativeUntil) {
        const mayAppear = now() < stored.tentativeUntil;
        return rowOf(name, stored, mayAppear ? stored : undefined, {
          ...schedule,
          at: stored.tentativeUntil,
        });
      }
      isCounted = true;
      // A timer of version 0.2 may have an attempt open.
      return timerRow(
        name,
        stored,
        afterTry(stored ?? { ...newTimer(about), seed: null }, refusal, now()),
        schedule,
      );
    },
    undefined,
    () => isCounted && reportRefusal(trace, refusal),
  );
}

/** Updates a timer's row, and reports if that has parked it. */
async function update(
  { runtime, trace, wakeUp, data }: Firing,
  name: string,
  change: Update,
  known?: Map<string, string | undefined>,
  onStored?: () => void,
): Promise<void> {
  let parked: Timer | undefined;
  function changeAndNote(value: string | undefined): Next | undefined {
    const next = change(value);
    parked = next?.phase === "parked" && JSON.parse(value ?? "{}").phase !== "parked"
      ? JSON.parse(next.value!)
      : undefined;
    return next;
  }
  await afterUpdate(
    runtime,
    await updateRows(runtime.scheduler, new Map([[name, changeAndNote]]), known),
    wakeUp.id,
  );
  onStored?.();
  if (parked) {
    trace.report(parkedError(runtime, name, `${trace.capability} of ${quote(data.id)}`, parked), "timer");
  }
}

function cannotLoad({ resource, id }: About): ChatKitError {
  return new ChatKitError("NOT_FOUND", `\`system\` can't load ${resource} ${quote(id)}`);
}

/** A timer has no caller, so its refusal is reported to `onError`, unless the cause has been reported already. */
function reportRefusal(trace: Trace, refusal: ChatKitError): void {
  const isReported = refusal.details?.error_id === trace.callId || NOT_ITS_FAULT.includes(refusal.kind);
  if (!isReported) trace.report(refusal, "timer");
}
