// What the kit remembers between wake-ups. Notes are only read and written under their record's lock.
import { type RecordKey, recordName } from "../../storage/history-store.ts";
import { digest } from "../../../base/digest.ts";
import type { Scheduler, TimerNote } from "../../storage/scheduler.ts";

/** How long the kit remembers a removal, so that the record's timers can end without a report. */
const REMOVAL_KEPT_MS = 400 * 24 * 60 * 60 * 1000;

/** The attempts at one timed transition of one record. Later releases must read it, so fields may only be added. */
export interface Round {
  /** What the effect key was made from, in a round that version 0.2 began. */
  seed?: string;
  /** How many attempts have failed, at the transition and then at its `otherwise`. */
  failures?: number;
  /** When the next attempt may be made. */
  retryAt?: number;
  /** The time for which the transition has run or been given up. Only a later one starts another round. */
  endedFor?: number;
}

/** Reads the round of a record's transition. It is empty where none has begun. */
export async function readRound(
  scheduler: Pick<Scheduler, "note">,
  record: RecordKey,
  move: string,
): Promise<Round> {
  return JSON.parse(await scheduler.note(roundName(record, move)) ?? "{}");
}

/** The note that stores a round, or with null forgets it. */
export function roundNote(record: RecordKey, move: string, round: Round | null): TimerNote {
  return { name: roundName(record, move), value: round && JSON.stringify(round) };
}

/** What version 0.2 made a transition's effect key from, outside a round. It lasts until that key ends. */
export async function readSeed(
  scheduler: Pick<Scheduler, "note">,
  record: RecordKey,
  move: string,
): Promise<string | undefined> {
  return await scheduler.note(seedNote(record, move, "").name);
}

/** The note that keeps a seed. Unlike a round, it outlasts the record's state. */
export function seedNote(record: RecordKey, move: string, seed: string): TimerNote {
  return { name: digest("seed", recordName(record), move), value: seed };
}

/** The note that a record was removed. */
export function removalNote(record: RecordKey): TimerNote {
  return {
    name: digest("removed", recordName(record)),
    value: "{}",
    keepUntil: Date.now() + REMOVAL_KEPT_MS,
  };
}

/** Whether a transition has removed a record. */
export async function wasRemoved(scheduler: Scheduler, record: RecordKey): Promise<boolean> {
  return await scheduler.note(removalNote(record).name) !== undefined;
}

function roundName(record: RecordKey, move: string): string {
  return digest("round", recordName(record), move);
}
