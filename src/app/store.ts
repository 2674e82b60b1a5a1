import type { Action, CallResult } from "../core/contract/wire.ts";
import { keyedWrites } from "./intent.ts";
import { isStale, type Outcome, outcomeOf, type Refusal } from "./outcome.ts";
import { createPoller, pollOf } from "./polling.ts";
import { createReads } from "./reads.ts";
import { deedOf, reportOf } from "./report.ts";
import { isOutline } from "./result-text.ts";
import type { CardState, EnvelopeStore, Transport } from "./state.ts";
import { isWebLink, surroundingsOf } from "./surroundings.ts";
import { advance, corrected, retreat, type Stop } from "./trail.ts";

const PASSING = ["INTERNAL", "UNAVAILABLE", "RATE_LIMITED"];
const UNFINISHED = ["CONFIRMATION_REQUIRED", "INVALID_INPUT"];

/**
 * The state of a card, over `hostTransport()` or any kit. It runs one action at a time, reads a stale record
 * again, repeats `poll` actions, makes idempotency keys, and keeps the host's model up to date.
 */
export function createEnvelopeStore<Result extends CallResult = CallResult>(
  transport: Transport,
): EnvelopeStore<Result> {
  const around = surroundingsOf(transport);
  const reads = createReads(transport);
  const keyed = keyedWrites(transport);
  const deeds: object[] = [];
  const follow = createPoller(poll);
  const listeners = new Set<() => void>();
  let stop: Stop | undefined;
  let state = { host: {} } as CardState;
  let waiting = !!around.listen, closed = false, pollRefused = false;
  // Counts what the person and the host have done, so that a slower read never undoes it.
  let turn = 0;

  function set(change: Partial<CardState> = {}): void {
    if (closed) return;
    const { envelope, source, before } = stop ?? {};
    const next = { ...state, ...change, envelope, source, previous: before?.envelope };
    const idle = envelope ? "ready" : waiting ? "loading" : "empty";
    state = { ...next, status: next.pending ? "acting" : next.error ? "error" : idle };
    keyed.shown(envelope);
    follow(pollRefused ? undefined : envelope);
    for (const listener of [...listeners]) listener();
  }

  function tell(): void {
    if (!closed) {
      around.report?.(reportOf(deeds, stop?.envelope), stop && reads.of(stop.envelope, stop.source));
    }
  }

  /** What is on show, read again after a refusal or a replay. */
  async function reread(error?: Refusal): Promise<Stop | undefined> {
    const shown = stop;
    const read = shown && reads.of(shown.envelope, shown.source);
    if (!read) return shown;
    const { result } = await outcomeOf(transport, read);
    return result ? { ...shown, envelope: result } : error ? corrected(shown, error) : shown;
  }

  async function act(
    action: Action,
    input?: Action["args"],
    fallback?: CallResult,
  ): Promise<CallResult | undefined> {
    if (state.pending || closed) return undefined;
    turn++;
    set({ pending: action });
    const call = { ...action, args: { ...action.args, ...input } };
    const info = reads.capabilityOf(call);
    const writes = info
      ? !info.read_only
      : !/(^|_)(get|list)$/.test(String(call.args.action ?? call.capability));
    let outcome = await (writes ? keyed.send(call, info) : outcomeOf(transport, call));
    if (fallback && outcome.error?.code === "FORBIDDEN") outcome = { result: fallback };
    const { result, error } = outcome;
    if (result) stop = advance(stop, result, call, writes);
    // A replay shows the record as it was when the write was made.
    if (result ? "replayed" in result : isStale(error)) stop = await reread(error);
    waiting = pollRefused = false;
    set({ pending: undefined, error });
    if (error && UNFINISHED.includes(error.code)) return undefined;
    if (writes) deeds.push(deedOf(call, outcome));
    tell();
    return result;
  }

  async function poll(action: Action): Promise<void> {
    if (state.pending) return;
    const [mine, was] = [turn, Object(stop!.envelope).state];
    const { result, error } = await outcomeOf(transport, action);
    if (error && PASSING.includes(error.code)) return;
    // A poll is refused as illegal once the work is over, which is news and no fault.
    const next = error ? isStale(error) ? await reread(error) : stop : advance(stop, result, action);
    if (mine !== turn) return;
    stop = next;
    pollRefused = !!error && !isStale(error);
    set(pollRefused ? { error } : {});
    if (Object(stop!.envelope).state !== was || !pollOf(stop!.envelope)) tell();
  }

  /** Shows what a read gives, unless something newer comes first. */
  async function recover(read: Action | undefined, showsRefusal = false): Promise<void> {
    const mine = turn;
    const { result, error }: Partial<Outcome> = read ? await outcomeOf(transport, read) : {};
    if (mine !== turn) return;
    if (result) stop = { envelope: result, source: read };
    waiting = false;
    set(showsRefusal ? { error } : {});
  }

  set();
  around.listen?.({
    changed: (host) => set({ host }),
    resumed: (read) => recover(read, true),
    silent: (call) => recover(reads.about(call)),
    closed: close,
    ended({ result, error }, call): void {
      turn++;
      if (result) stop = { envelope: result, source: call };
      waiting = false;
      set({ error });
      // A refusal is shown with its record, and an outline that came as text gives way to the whole.
      const lacks = error ? error.code !== "NOT_FOUND" && !stop : isOutline(result);
      if (lacks) {
        recover(result ? reads.of(result, call) : reads.about(error.allowed_next_actions?.[0] ?? call));
      }
    },
  });

  function close(): void {
    closed = true;
    follow(undefined);
  }

  return {
    subscribe: (listener) => (listeners.add(listener), () => void listeners.delete(listener)),
    // The type of the results is the author's word for what their tools return.
    getSnapshot: () => state as CardState<Result>,
    act: (action, input) => act(action, input),
    // A caller who may list records but not get one still has the list's copy.
    open: async (item) => void await act(reads.of(item, stop?.source) ?? stop!.source!, {}, item),
    async back(): Promise<void> {
      if (state.pending || !stop?.before) return;
      turn++;
      stop = retreat(stop)!;
      pollRefused = false;
      set({ error: undefined });
      const read = stop.outdated && reads.of(stop.envelope, stop.source);
      if (read) await act(read);
      else tell();
    },
    dismiss: () => set({ error: undefined }),
    capabilityOf: reads.capabilityOf,
    ask: around.ask,
    openLink: (url) => isWebLink(url) ? around.openLink(url) : Promise.resolve(false),
    download: around.download,
    close,
  };
}
