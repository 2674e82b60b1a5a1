import type { Timer } from "../../base/timers.ts";
import { withFilesOf } from "../../contract/files.ts";
import type { Action, CallResult, Envelope } from "../../contract/wire.ts";
import { environmentOf, isWebLink } from "./environment.ts";
import { createFollower } from "./following.ts";
import { applyRefusal, previousEntry, pushResult, type StackEntry, withFresh } from "./back-stack.ts";
import { sendWithFiles } from "./files.ts";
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
import { isOutdatedConfirmation, RECORD_CHANGED } from "./confirmations.ts";
import { createReads } from "./reads.ts";
import { reportOf, summarizeWrite } from "./report.ts";
import { reread } from "./reread.ts";
import { isPartial } from "./result-text.ts";
import type { CardState, EnvelopeStore, Transport } from "./state.ts";

/** The pause between reads of a live list, for each page that it has. */
const LIST_PAUSE_MS = 5000;

const NEEDS_MORE_INPUT = ["CONFIRMATION_REQUIRED", "INVALID_INPUT"];

/** A store with the extra methods that a web page needs to follow the browser's history. */
export interface PageStore extends EnvelopeStore {
  /** Returns the entry that is shown, which links to the entries before it. */
  entry(): StackEntry | undefined;
  /**
   * Shows an earlier entry, or else the result of `read`. A call that is still running no longer changes what
   * is shown.
   */
  visit(entry: StackEntry | undefined, read?: Action): Promise<void>;
}

/**
 * Creates the state of a card, over `hostTransport()` or any kit. The store runs one action at a time, reads a
 * stale record again, follows a record's changes, adds idempotency keys, and tells the model what happened.
 *
 * @example
 * ```ts
 * import { createEnvelopeStore } from "@afford/chat-kit/app";
 * import { connectKit } from "@afford/chat-kit/remote";
 *
 * const store = createEnvelopeStore(await connectKit({ baseUrl: "https://example.com/api/kit" }));
 * store.subscribe(() => console.log(store.getSnapshot().envelope));
 * await store.act({ capability: "ticket_list", title: "Tickets", args: {} });
 * ```
 */
export function createEnvelopeStore<Result extends CallResult = CallResult>(
  transport: Transport,
): EnvelopeStore<Result> {
  const { entry: _entry, visit: _visit, ...store } = createPageStore(transport);
  // The type can't be checked: the author states what their tools return.
  return store as EnvelopeStore<Result>;
}

/** Creates the store behind `createEnvelopeStore`. The default card uses it directly. */
export function createPageStore(transport: Transport): PageStore {
  const environment = environmentOf(transport);
  const reads = createReads(transport);
  const keyed = keyedWrites(transport);
  const writeLog: object[] = [];
  const [updatePolling, updateFollowing] = [createPoller(poll), createFollower(wait)];
  const listeners = new Set<() => void>();
  let current: StackEntry | undefined;
  let state = { host: {} } as CardState;
  let waiting = !!environment.listen,
    closed = false,
    pollRefused = false,
    waitRefused = false,
    isInView = true;
  // Increases with each action and each result from the chat app. A read that began in an earlier generation
  // is dropped.
  let generation = 0;
  let visits = 0;
  let listTimer: Timer | undefined;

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
    followList();
    for (const listener of [...listeners]) listener();
  }

  /** A list has no `wait`, so while it is in view it is read again after each pause. */
  function followList(): void {
    clearTimeout(listTimer);
    // Where there is no page, as on a server, nobody is looking at the list.
    if (
      closed || waitRefused || !isInView || !globalThis.document || !current || !reads.isLiveList(current)
    ) return;
    listTimer = setTimeout(refresh, LIST_PAUSE_MS * (current.pages ?? 1));
  }

  /**
   * Shows an entry that the person or the chat app has chosen, and clears the errors of the previous entry.
   */
  function show(entry: StackEntry | undefined, change: Partial<CardState> = {}): void {
    generation++;
    [current, pollRefused, waitRefused] = [entry, false, false];
    set({ error: undefined, refreshError: undefined, ...change });
  }

  /** Shows what was read in the background. */
  function update(entry: StackEntry, refreshError?: Refusal): void {
    const [was, is] = [current?.envelope, entry.envelope];
    current = entry;
    set({ refreshError, ...isOutdatedConfirmation(state.error, was, is) && { error: RECORD_CHANGED } });
    const isWorthReporting = resultFields(was).state !== resultFields(is).state || pollOf(was) && !pollOf(is);
    if (isWorthReporting) reportToModel();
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
    let outcome = await sendWithFiles(
      call,
      (call) => isWrite ? keyed.send(call) : readOutcomeOf(transport, call),
    );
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
    // The person has gone to another page, but must still be told that a write failed.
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
    if (startedIn !== generation) return;
    // A chat app may ask the person about every call, so a list that was refused is not read again and again.
    if (error && !isTemporary(error) && reads.isLiveList(entry)) waitRefused = true;
    update(entry, error?.code === "FORBIDDEN" ? undefined : error);
  }

  async function poll(action: Action): Promise<void> {
    if (state.pending) return;
    const startedIn = generation;
    const { result, error } = await readOutcomeOf(transport, action);
    if (startedIn !== generation) return;
    if (result) return update(pushResult(current, result, action, { ownView: reads.hasOwnView(action) }));
    if (isTemporary(error)) return set({ refreshError: error });
    // A poll fails with ILLEGAL_TRANSITION once the work is over, so the record is read again and no error is
    // shown.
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
      // Either the record is gone, or this caller may not use its `wait`. Reading the record shows which is
      // true.
      waitRefused = true;
      set();
      await refresh();
    }
    return !error;
  }

  /** Shows the result of a read, unless a newer result comes first. */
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
      ...isOutdatedConfirmation(state.error, undefined, result) && { error: RECORD_CHANGED },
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

  function dismiss(): void {
    if (state.error?.details?.outcome) keyed.moveOn();
    set({ error: undefined });
  }

  async function back(): Promise<void> {
    if (state.pending || !current?.before) return;
    keyed.moveOn();
    show(previousEntry(current));
    if (current.outdated) await refresh();
    reportToModel();
  }

  async function visit(entry: StackEntry | undefined, read?: Action): Promise<void> {
    visits++;
    keyed.moveOn();
    waiting = !!read;
    show(entry);
    await (read ? showRead(read, true) : refresh());
  }

  function close(): void {
    closed = true;
    updatePolling(undefined);
    updateFollowing(undefined);
    followList();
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
      show(entry, { error: error && withFilesOf(error, call?.args ?? {}), awaited: undefined });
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
    dismiss,
    capabilityOf: reads.capabilityOf,
    ask: environment.ask,
    openLink: (url) => isWebLink(url) ? environment.openLink(url) : Promise.resolve(false),
    download: environment.download,
    close,
    entry: () => current,
    visit,
  };
}
