import { fieldsOf } from "../../base/objects.ts";
import type { Applied, Call, Loaded } from "../call/call.ts";
import { beginChange, type Change } from "../call/change.ts";
import { asName } from "../call/identity.ts";
import { ChatKitError } from "../../contract/error.ts";
import { entryFor } from "../features/history/entry.ts";
import { type HistoryStore, recordName } from "../storage/history-store.ts";
import { backupTimersFor, planFor } from "../features/timers/plan.ts";
import type { Scheduler, StoredTimer } from "../storage/scheduler.ts";

/**
 * Stores the history entries and timers of one write and its inner calls, and wakes the calls that wait for it. A
 * store that can join the write's transaction is written inside the transaction. Any other is written after it.
 */
export class FollowUp {
  /** Whether the write's timers could not be stored after it was made. */
  hasLostTimers = false;
  readonly #call: Call;
  /** In the order that they began, so a new record comes before any inner call that changes it. */
  #changes: (Change | undefined)[] = [];
  #needs = { history: false, timers: false };
  #hasTimerDue = false;

  constructor(call: Call) {
    this.#call = call;
  }

  /** Whether something is left to store after the commit, for which the records must stay locked. */
  get isUnfinished(): boolean {
    return this.#needs.history || this.#needs.timers;
  }

  /** Forgets a transaction that is being tried again. */
  reset(): void {
    this.#changes = [];
    this.#needs = { history: false, timers: false };
  }

  /** Notes that a write is about to execute. The function that it returns takes what `execute` returned. */
  track(call: Call, record: Loaded | undefined): ((returned: unknown) => void) | undefined {
    const { type, kind } = call.operation;
    if (!type?.isFollowed || !kind.writes) return undefined;
    const end = beginChange(call, type, record);
    const changes = this.#changes;
    const index = changes.push(undefined) - 1;
    return (returned) => {
      changes[index] = end(returned);
      this.#needs.history ||= !!type.hooks.history;
      this.#needs.timers ||= type.timed.length > 0;
    };
  }

  /** Saves backup timers before a write with no transaction, in case the process dies before it saves the real ones. */
  async beforeExecute(record: Loaded | undefined): Promise<void> {
    const call = this.#call;
    const { type, info } = call.operation;
    const id = record?.id ?? asName(fieldsOf(call.input).id);
    if (!type || id === undefined) return;
    const states = record ? info.to ?? [record.current.state] : type.lifecycle.definition.states;
    await this.#saveBackupTimers(() => backupTimersFor(call, call, { type, id }, states));
  }

  /** Stores all that can commit with the write. A failure here rolls the write back. */
  async beforeCommit(connection: unknown): Promise<void> {
    const { runtime, trace } = this.#call;
    const history = connection && this.#needs.history ? runtime.history.within?.(connection) : undefined;
    const scheduler = connection && this.#needs.timers ? runtime.scheduler.within?.(connection) : undefined;
    trace.step = "history";
    if (history) await this.#storeHistory(history);
    trace.step = "timer";
    if (scheduler) return await this.#storeTimers(scheduler);
    await this.#saveBackupTimers(() =>
      this.#made().flatMap(({ call, record }) =>
        backupTimersFor(this.#call, call, record, [record.current.state])
      )
    );
  }

  /** Stores the rest, and tells this process's waiters and workers. Never rejects, since the write was made. */
  async afterWrite({ outcome }: Applied): Promise<void> {
    const { runtime, trace } = this.#call;
    if (outcome === "applied" && this.#needs.history) {
      await this.#storeHistory(runtime.history).catch((error) => trace.report(error, "history"));
    }
    if (outcome === "applied" && this.#needs.timers) {
      await this.#storeTimers(runtime.scheduler).catch((error) => trace.report(error, "timer"));
    }
    this.hasLostTimers = this.#needs.timers;
    for (const { record, key } of this.#made()) if (record.type.wait) runtime.waiters.notify(recordName(key));
    if (this.#hasTimerDue) runtime.workers.forEach((alert) => alert());
  }

  #made(): Change[] {
    return this.#changes.filter((change) => change !== undefined);
  }

  async #storeHistory(history: Pick<HistoryStore, "append">): Promise<void> {
    const kept = this.#made().filter(({ record }) => record.type.hooks.history);
    await history.append(kept.map((change) => ({ record: change.key, entry: entryFor(this.#call, change) })));
    this.#needs.history = false;
  }

  async #storeTimers(scheduler: Pick<Scheduler, "save">): Promise<void> {
    const plan = planFor(this.#call, this.#made());
    if (plan.timers.length || plan.notes.length) await scheduler.save(plan);
    this.#hasTimerDue = plan.timers.some(({ at }) => at <= Date.now());
    this.#needs.timers = false;
  }

  async #saveBackupTimers(wakeUps: () => StoredTimer[]): Promise<void> {
    const { runtime: { hooks: { scheduler } }, trace } = this.#call;
    // The default scheduler dies with the process anyway.
    if (!scheduler) return;
    const timers = wakeUps();
    try {
      if (timers.length) await scheduler.save({ timers, notes: [] });
    } catch (error) {
      trace.report(error, "timer");
      const message = "Timers are unavailable, and nothing was changed. Try again shortly.";
      throw new ChatKitError("UNAVAILABLE", message, { kind: "scheduler" });
    }
  }
}
