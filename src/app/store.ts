import type { Action, CallResult, Envelope } from "../core/contract/wire.ts";
import { environmentOf, isWebLink } from "./environment.ts";
import { createFollower } from "./following.ts";
import { applyRefusal, type HistoryEntry, previousEntry, pushResult, withFresh } from "./history.ts";
import { keyedWrites } from "./keyed-writes.ts";
import {
  isStale,
  isTemporary,
  missesShownRecord,
  readOutcomeOf,
  type Refusal,
  resultFields,
} from "./outcome.ts";
import { createPoller, pollOf } from "./polling.ts";
import { CHANGED, isOutdatedQuestion } from "./questions.ts";
import { createReads } from "./reads.ts";
import { reportOf, summarizeWrite } from "./report.ts";
import { reread } from "./reread.ts";
import { isPartial } from "./result-text.ts";
import type { CardState, EnvelopeStore, Transport } from "./state.ts";

const NEEDS_MORE_INPUT = ["CONFIRMATION_REQUIRED", "INVALID_INPUT"];

/** A store, with what a page needs to keep it in step with the browser's history. */
export interface PageStore extends EnvelopeStore {
  /** What is shown, with the way back from it. */
  entry(): HistoryEntry | undefined;
  /** Shows an earlier entry, or else what a read gives. Whatever is in flight no longer changes what is shown. */
  visit(entry: HistoryEntry | undefined, read?: Action): Promise<void>;
}

/**
 * The state of a card, over `hostTransport()` or any kit. It runs one action at a time, reads a stale record
 * again, follows a record's changes, makes idempotency keys, and keeps the host's model up to date.
 */
export function createEnvelopeStore<Result extends CallResult = CallResult>(
  transport: Transport,
): EnvelopeStore<Result> {
  const { entry: _entry, visit: _visit, ...store } = createPageStore(transport);
  // The type can't be checked: the author states what their tools return.
  return store as EnvelopeStore<Result>;
}

/** The same store, for the default card's page. */
export function createPageStore(transport: Transport): PageStore {
  const environment = environmentOf(transport);
  const reads = createReads(transport);
  const keyed = keyedWrites(transport);
  const writeLog: object[] = [];
  const [updatePolling, updateFollowing] = [createPoller(poll), createFollower(wait)];
  const listeners = new Set<() => void>();
  let current: HistoryEntry | undefined;
  let state = { host: {} } as CardState;
  let waiting = !!environment.listen,
    closed = false,
    pollRefused = false,
    waitRefused = false,
    isInView = true;
  // Goes up with each action and each result from the host. A read that began before then is dropped.
  let generation = 0;
  let visits = 0;

  function set(change: Partial<CardState> = {}): void {
    if (closed) return;
    const { envelope, source, before } = current ?? {};
    const next = { ...state, ...change, envelope, source, previous: before?.envelope };
    const idle = envelope ? "ready" : waiting || next.awaited ? "loading" : "empty";
    state = { ...next, status: next.pending ? "acting" : next.error ? "error" : idle };
    keyed.shown(envelope);
    updatePolling(pollRefused ? undefined : envelope);
    updateFollowing(
      isInView && !waitRefused && current && !current.ownView ? reads.waitFor(current) : undefined,
    );
    for (const listener of [...listeners]) listener();
  }

  /** Starts afresh, after the person or the host has chosen what is shown. */
  function show(entry: HistoryEntry | undefined, change: Partial<CardState> = {}): void {
    generation++;
    [current, pollRefused, waitRefused] = [entry, false, false];
    set({ error: undefined, refreshError: undefined, ...change });
  }

  /** Shows what was read in the background. */
  function update(entry: HistoryEntry, refreshError?: Refusal): void {
    const [was, is] = [current?.envelope, entry.envelope];
    current = entry;
    set({ refreshError, ...isOutdatedQuestion(state.error, was, is) && { error: CHANGED } });
    const hasNews = resultFields(was).state !== resultFields(is).state || pollOf(was) && !pollOf(is);
    if (hasNews) reportToModel();
  }

  function reportToModel(): void {
    if (closed) return;
    environment.report?.(
      reportOf(writeLog, current?.envelope),
      current && reads.of(current.envelope, current.source),
    );
  }

  async function act(
    action: Action,
    input?: Action["args"],
    fallback?: CallResult,
  ): Promise<CallResult | undefined> {
    if (state.pending || closed) return undefined;
    generation++;
    const startedIn = visits;
    set({ pending: action, awaited: undefined });
    const call = { ...action, args: { ...action.args, ...input } };
    const isWrite = reads.isWrite(call);
    let outcome =
      await (isWrite ? keyed.send(call, reads.capabilityOf(call)) : readOutcomeOf(transport, call));
    if (fallback && outcome.error?.code === "FORBIDDEN") outcome = { result: fallback };
    const { result, error } = outcome;

    let next = result
      ? pushResult(current, result, call, { wrote: isWrite, ownView: reads.hasOwnView(call) })
      : current;
    // A replay shows the record as it was when the write was made.
    const isOutdated = result
      ? "replayed" in result
      : isStale(error) || missesShownRecord(error, call, next?.envelope);
    if (next && isOutdated && startedIn === visits) {
      const fresh = await reread(transport, reads, next);
      next = fresh.error && error ? applyRefusal(fresh.entry, error) : fresh.entry;
    }
    const needsInput = !!error && NEEDS_MORE_INPUT.includes(error.code);
    waiting = false;
    if (startedIn === visits) show(next, { pending: undefined, error });
    // The person has gone elsewhere, and must still hear of a write that failed.
    else set({ pending: undefined, ...isWrite && error && !needsInput && { error } });
    if (needsInput) return undefined;
    if (isWrite) writeLog.push(summarizeWrite(call, outcome));
    reportToModel();
    return result;
  }

  async function refresh(): Promise<void> {
    // Running a stateless capability again may cost as much as its first run did.
    if (!current || state.pending || !reads.showsRecords(current)) return;
    const startedIn = generation;
    const { entry, error } = await reread(transport, reads, current);
    if (startedIn === generation) update(entry, error?.code === "FORBIDDEN" ? undefined : error);
  }

  async function poll(action: Action): Promise<void> {
    if (state.pending) return;
    const startedIn = generation;
    const { result, error } = await readOutcomeOf(transport, action);
    if (startedIn !== generation) return;
    if (result) return update(pushResult(current, result, action, { ownView: reads.hasOwnView(action) }));
    if (isTemporary(error)) return set({ refreshError: error });
    // A poll is refused as illegal once the work is over, so the record is read again and no error is shown.
    const fresh = isStale(error) || error.code === "NOT_FOUND"
      ? await reread(transport, reads, current!)
      : undefined;
    if (startedIn !== generation) return;
    if (fresh) update(fresh.entry);
    pollRefused = !isStale(error);
    if (pollRefused) set({ error });
  }

  async function wait(action: Action, signal: AbortSignal): Promise<boolean> {
    const { result, error } = await readOutcomeOf(transport, action, signal);
    if (signal.aborted || state.pending) return true;
    if (result) {
      const isSame = resultFields(result).stamp === action.args.since;
      if (!isSame || state.refreshError) update(withFresh(current!, result, current!.source));
    } else if (isTemporary(error)) set({ refreshError: error });
    else {
      // The record may be gone. If it can still be read, it is only the wait that this caller may not use.
      waitRefused = true;
      set();
      await refresh();
    }
    return !error;
  }

  /** Shows what a read gives, unless something newer comes first. */
  async function showRead(read: Action | undefined, showsRefusal = false): Promise<void> {
    const startedIn = generation;
    const { result, error } = read
      ? await readOutcomeOf(transport, read)
      : { result: undefined, error: undefined };
    if (startedIn !== generation) return;
    if (result) current = { envelope: result, source: read };
    waiting = false;
    const { awaited } = state;
    set({
      ...showsRefusal && { error },
      ...isOutdatedQuestion(state.error, undefined, result) && { error: CHANGED },
      awaited: awaited && result && !reads.mayStillRun(awaited, result) ? undefined : awaited,
    });
  }

  async function open(item: Envelope): Promise<void> {
    const read = reads.of(item, current?.source);
    // A caller who may list records but not get one still has the list's copy.
    if (read) await act(read, {}, item);
    // A record that a bulk call removed can't be read, so its last view is shown.
    else if (!state.pending) show({ envelope: item, before: current });
  }

  async function back(): Promise<void> {
    if (state.pending || !current?.before) return;
    show(previousEntry(current));
    if (current.outdated) await refresh();
    reportToModel();
  }

  async function visit(entry: HistoryEntry | undefined, read?: Action): Promise<void> {
    visits++;
    waiting = !!read;
    show(entry);
    await (read ? showRead(read, true) : refresh());
  }

  function close(): void {
    closed = true;
    updatePolling(undefined);
    updateFollowing(undefined);
    stopWatching();
  }

  set();
  const stopWatching = environment.watchView((isShown) => {
    if (isShown === isInView) return;
    isInView = isShown;
    set();
    if (isShown) refresh();
  });
  environment.listen?.({
    changed: (host) => set({ host }),
    resumed: (read) => showRead(read, true),
    late(call, mayBeRunning): void {
      if (mayBeRunning && !current) set({ awaited: call });
      if (!current) showRead(reads.about(call));
    },
    gaveUp: () => set({ awaited: undefined }),
    closed: close,
    ended({ result, error }, call): void {
      waiting = false;
      const entry = result ? { envelope: result, source: call, ownView: reads.hasOwnView(call) } : current;
      show(entry, { error, awaited: undefined });
      // A refusal is shown with its record, and a partial result from text is replaced by the whole one.
      const needsRead = error ? error.code !== "NOT_FOUND" && !current : isPartial(result);
      if (needsRead) {
        showRead(result ? reads.of(result, call) : reads.about(error.allowed_next_actions?.[0] ?? call));
      }
    },
  });

  return {
    subscribe: (listener) => (listeners.add(listener), () => void listeners.delete(listener)),
    getSnapshot: () => state,
    act: (action, input) => act(action, input),
    open,
    back,
    refresh,
    dismiss: () => set({ error: undefined }),
    capabilityOf: reads.capabilityOf,
    ask: environment.ask,
    openLink: (url) => isWebLink(url) ? environment.openLink(url) : Promise.resolve(false),
    download: environment.download,
    close,
    entry: () => current,
    visit,
  };
}
