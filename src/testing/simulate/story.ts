// What happened in a run, in words.
import { asSentence, clip } from "../../base/text.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { CallResult } from "../../contract/wire.ts";

/** A wait may run hundreds of timers, and its first and last events say enough. */
const EVENTS_AT_EACH_END = 6;

const UNITS = [["day", 86_400_000], ["hour", 3_600_000], ["minute", 60_000], ["second", 1000]] as const;

/** One entry for each step. */
export class Story {
  #entries: { start: string; events: string[] }[] = [];
  /** The entry in which each idempotency key was first sent. */
  readonly #firstSent = new Map<number, number>();

  clear(): void {
    this.#entries = [];
    this.#firstSent.clear();
  }

  /** The words that mark a call whose key was sent before. Call it before `begin`. */
  noteRepeat(key: number): string {
    const [first, current] = [this.#firstSent.get(key), this.#entries.length + 1];
    this.#firstSent.set(key, first ?? current);
    return !first ? "" : first === current ? " with the same key" : ` again, with the key of step ${first}`;
  }

  /** Begins a step, whose parts happen at the same time. A step with no part has no entry. */
  begin(preface: string, parts: string[]): void {
    if (!parts.length) return;
    const start = `${preface}${parts.length > 1 ? "At the same time, " : ""}${parts.join(", and ")}.`;
    this.#entries.push({ start: start.replace(/^the /, "The "), events: [] });
  }

  add(event: string): void {
    this.#entries.at(-1)?.events.push(asSentence(clip(event, 400)));
  }

  addResults(results: (CallResult | ChatKitError)[]): void {
    const subjects = results.length > 1
      ? ["The first call", "The second call", "The third call"]
      : ["The call"];
    results.forEach((result, index) => this.add(`${subjects[index]} ${endingOf(result)}`));
  }

  dropIfUneventful(): void {
    if (this.#entries.at(-1)?.events.length === 0) this.#entries.pop();
  }

  sentences(): string[] {
    return this.#entries.map(({ start, events }) => [start, ...shortened(withoutRepeats(events))].join(" "));
  }
}

/** A wait, such as `3 days pass`. */
export function timeInWords(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms % size === 0)!;
  return ms === size ? `1 ${unit} passes` : `${ms / size} ${unit}s pass`;
}

function endingOf(result: CallResult | ChatKitError): string {
  if (ChatKitError.is(result)) {
    return result.code === "INTERNAL"
      ? "fails with INTERNAL"
      : `is refused with ${result.code}: ${result.message}`;
  }
  if ("items" in result) {
    const { items, refused } = result;
    return refused ? `changes ${items.length} and refuses ${refused.length}` : `lists ${items.length}`;
  }
  const { id, state, data, removed, replayed } = result;
  const record = id === null ? "" : `${id} as ${removed ? "removed" : state} `;
  return `${replayed ? "replays" : "returns"} ${record}${clip(JSON.stringify(data) ?? "", 200)}`;
}

function withoutRepeats(events: string[]): string[] {
  return events.flatMap((event, index) => {
    if (event === events[index - 1]) return [];
    let count = 1;
    while (events[index + count] === event) count++;
    return count > 1 ? `${event.slice(0, -1)} (${count} times).` : event;
  });
}

function shortened(events: string[]): string[] {
  const omitted = events.length - 2 * EVENTS_AT_EACH_END;
  return omitted > 1 ? events.toSpliced(EVENTS_AT_EACH_END, omitted, `(${omitted} more events.)`) : events;
}
