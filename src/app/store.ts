import type { Action, CallResult, Envelope } from "../core/contract/wire.ts";
import { environmentOf, isWebLink } from "./environment.ts";
import { applyRefusal, type HistoryEntry, previousEntry, pushResult } from "./history.ts";
import { keyedWrites } from "./keyed-writes.ts";
import { isStale, type Outcome, outcomeOf, type Refusal, resultFields } from "./outcome.ts";
import { createPoller, pollOf } from "./polling.ts";
import { createReads } from "./reads.ts";
import { reportOf, summarizeWrite } from "./report.ts";
import { isPartial } from "./result-text.ts";
import type { CardState, EnvelopeStore, Transport } from "./state.ts";

const TEMPORARY_ERRORS = ["INTERNAL", "UNAVAILABLE", "RATE_LIMITED"];
const NEEDS_MORE_INPUT = ["CONFIRMATION_REQUIRED", "INVALID_INPUT"];

/**
 * The state of a card, over `hostTransport()` or any kit. It runs one action at a time, reads a stale record
 * again, repeats `poll` actions, makes idempotency keys, and keeps the host's model up to date.
 */
export function createEnvelopeStore<Result extends CallResult = CallResult>(
  transport: Transport,
): EnvelopeStore<Result> {
  const environment = environmentOf(transport);
  const reads = createReads(transport);
  const keyed = keyedWrites(transport);
  const writeLog: object[] = [];
  const updatePolling = createPoller(poll);
  const listeners = new Set<() => void>();
  let current: HistoryEntry | undefined;
  let state = { host: {} } as CardState;
  let waiting = !!environment.listen, closed = false, pollRefused = false;
  // Goes up with each action and each result from the host. A read that began before then is dropped.
  let generation = 0;

  function set(change: Partial<CardState> = {}): void {
    if (closed) return;
    const { envelope, source, before } = current ?? {};
    const next = { ...state, ...change, envelope, source, previous: before?.envelope };
    const idle = envelope ? "ready" : waiting ? "loading" : "empty";
    state = { ...next, status: next.pending ? "acting" : next.error ? "error" : idle };
    keyed.shown(envelope);
    updatePolling(pollRefused ? undefined : envelope);
    for (const listener of [...listeners]) listener();
  }

  function reportToModel(): void {
    if (!closed) {
      environment.report?.(
        reportOf(writeLog, current?.envelope),
        current && reads.of(current.envelope, current.source),
      );
    }
  }

  /** Reads the shown result again, after a refusal or a replay. */
  async function reread(error?: Refusal): Promise<HistoryEntry | undefined> {
    const shown = current;
    const read = shown && reads.of(shown.envelope, shown.source);
    if (!read) return shown;
    const { result } = await outcomeOf(transport, read);
    return result
      ? { ...shown, envelope: result, source: read, ownView: false }
      : error
      ? applyRefusal(shown, error)
      : shown;
  }

  async function act(
    action: Action,
    input?: Action["args"],
    fallback?: CallResult,
  ): Promise<CallResult | undefined> {
    if (state.pending || closed) return undefined;
    generation++;
    set({ pending: action });
    const call = { ...action, args: { ...action.args, ...input } };
    const info = reads.capabilityOf(call);
    const isWrite = info
      ? !info.read_only
      : !/(^|_)(get|list)$/.test(String(call.args.action ?? call.capability));
    let outcome = await (isWrite ? keyed.send(call, info) : outcomeOf(transport, call));
    if (fallback && outcome.error?.code === "FORBIDDEN") outcome = { result: fallback };
    const { result, error } = outcome;
    if (result) {
      current = pushResult(current, result, call, { wrote: isWrite, ownView: reads.hasOwnView(call) });
    }
    // A replay shows the record as it was when the write was made.
    if (result ? "replayed" in result : isStale(error)) current = await reread(error);
    waiting = pollRefused = false;
    set({ pending: undefined, error });
    if (error && NEEDS_MORE_INPUT.includes(error.code)) return undefined;
    if (isWrite) writeLog.push(summarizeWrite(call, outcome));
    reportToModel();
    return result;
  }

  async function poll(action: Action): Promise<void> {
    if (state.pending) return;
    const [startedIn, stateBefore] = [generation, resultFields(current!.envelope).state];
    const { result, error } = await outcomeOf(transport, action);
    if (error && TEMPORARY_ERRORS.includes(error.code)) return;
    // A poll is refused as illegal once the work is over, so the record is read again and no error is shown.
    const next = error
      ? isStale(error) ? await reread(error) : current
      : pushResult(current, result, action, { ownView: reads.hasOwnView(action) });
    if (startedIn !== generation) return;
    current = next;
    pollRefused = !!error && !isStale(error);
    set(pollRefused ? { error } : {});
    if (resultFields(current!.envelope).state !== stateBefore || !pollOf(current!.envelope)) reportToModel();
  }

  /** Shows what a read gives, unless something newer comes first. */
  async function showRead(read: Action | undefined, showsRefusal = false): Promise<void> {
    const startedIn = generation;
    const { result, error }: Partial<Outcome> = read ? await outcomeOf(transport, read) : {};
    if (startedIn !== generation) return;
    if (result) current = { envelope: result, source: read };
    waiting = false;
    set(showsRefusal ? { error } : {});
  }

  async function open(item: Envelope): Promise<void> {
    const read = reads.of(item, current?.source);
    // A caller who may list records but not get one still has the list's copy.
    if (read) return void await act(read, {}, item);
    // A record that a bulk call removed can't be read, so its last view is shown.
    if (state.pending) return;
    generation++;
    current = { envelope: item, before: current };
    set({ error: undefined });
  }

  set();
  environment.listen?.({
    changed: (host) => set({ host }),
    resumed: (read) => showRead(read, true),
    timedOut: (call) => showRead(reads.about(call)),
    closed: close,
    ended({ result, error }, call): void {
      generation++;
      if (result) current = { envelope: result, source: call };
      waiting = false;
      set({ error });
      // A refusal is shown with its record, and a partial result from text is replaced by the whole one.
      const needsRead = error ? error.code !== "NOT_FOUND" && !current : isPartial(result);
      if (needsRead) {
        showRead(result ? reads.of(result, call) : reads.about(error.allowed_next_actions?.[0] ?? call));
      }
    },
  });

  function close(): void {
    closed = true;
    updatePolling(undefined);
  }

  return {
    subscribe: (listener) => (listeners.add(listener), () => void listeners.delete(listener)),
    // The type can't be checked: the author states what their tools return.
    getSnapshot: () => state as CardState<Result>,
    act: (action, input) => act(action, input),
    open,
    async back(): Promise<void> {
      if (state.pending || !current?.before) return;
      generation++;
      current = previousEntry(current)!;
      pollRefused = false;
      set({ error: undefined });
      const read = current.outdated && reads.of(current.envelope, current.source);
      if (read) await act(read);
      else reportToModel();
    },
    dismiss: () => set({ error: undefined }),
    capabilityOf: reads.capabilityOf,
    ask: environment.ask,
    openLink: (url) => isWebLink(url) ? environment.openLink(url) : Promise.resolve(false),
    download: environment.download,
    close,
  };
}
