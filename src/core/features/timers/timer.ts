// A timer is the task of one timed transition of one record. These functions say what becomes of it, and store nothing.
import { digest } from "../../../base/digest.ts";
import type { Retrying } from "../../declare/operation.ts";
import { recordName } from "../../storage/history-store.ts";
import { type Next, rowOf, type Schedule } from "../work/rows.ts";
import { type About, isLive, newRound, type Task } from "../work/task.ts";
import { fromFormat1 } from "./format-1.ts";

/** A timer, as it is stored. */
export interface Timer extends Task {
  /** The state of its record when it was last seen. */
  state?: string;
  /** The time that this round is for. Only a later one starts another round. */
  due?: number;
  /** The time for which it has run already, if an edit has since put its `due` off. */
  ranFor?: number;
  /** When it was set, so that an earlier removal of a record with the same id is not taken for its own. */
  since: number;
  /** It was set before a write that may never be made. If its record is still missing at this time, it ends. */
  tentativeUntil?: number;
  /** What version 0.2 made the effect key from. Null if only a row of its own may say. */
  seed?: string | null;
}

/** What a record says about one of its timed transitions. */
export interface Facts {
  about: About;
  state: string;
  /** When the transition is due, or null for never. */
  due: number | null;
}

/** How long the kit remembers a removal, for wake-ups whose row the removing write did not know. */
const REMOVAL_KEPT_MS = 400 * 24 * 60 * 60 * 1000;

/** The name of a timer's row. */
export function timerName(about: About): string {
  return digest("round", recordNameOf(about), about.move);
}

/** The name of the row which says that a record was removed. */
export function removalName(about: Omit<About, "move">): string {
  return digest("removed", recordNameOf(about));
}

/** The name of the row in which version 0.2 kept what a transition's effect key was made from. */
export function seedName(about: About, move: string): string {
  return digest("seed", recordNameOf(about), move);
}

function recordNameOf({ resource, id, idScope }: Omit<About, "move">): string {
  return recordName({ resource, id, idScope });
}

/** The row which says that a record was removed. */
export function removalRow(): Next {
  return {
    value: JSON.stringify({ at: Date.now() }),
    phase: "removed",
    keepUntil: Date.now() + REMOVAL_KEPT_MS,
  };
}

/** Reads a timer's row. */
export function readTimer(
  value: string | undefined,
  about: About,
  retrying: Retrying | undefined,
): Timer | undefined {
  const stored = value === undefined ? undefined : JSON.parse(value);
  return !stored || stored.phase ? stored : { ...newTimer(about), ...fromFormat1(stored, retrying) };
}

/** A timer that has not been tried. */
export function newTimer(about: About): Timer {
  return { about, ...newRound(), since: Date.now() };
}

/** A timer once its record has been seen. Undefined if there is nothing left to do or to remember. */
export function withFacts(timer: Timer | undefined, { about, state, due }: Facts): Timer | undefined {
  const ranFor = timer?.phase === "done" ? timer.due : timer?.ranFor;
  // An edit has taken back the later time.
  if (timer && timer.phase !== "done" && ranFor !== undefined && (due ?? ranFor) <= ranFor) {
    return { ...timer, ...newRound(), phase: "done", state, due: ranFor };
  }
  if (due === null) return timer?.phase === "done" || timer?.phase === "dismissed" ? timer : undefined;
  const seen = {
    about: { ...about, tenant: about.tenant ?? timer?.about.tenant },
    state,
    tentativeUntil: undefined,
  };
  if (!timer || timer.phase === "waiting") return { ...timer ?? newTimer(about), ...seen, due };
  // A timer that failed before its record was ever seen can only have been for a time before that failure.
  return due > (timer.due ?? timer.failure?.at ?? due)
    ? { ...timer, ...newRound(), ...seen, due, ranFor }
    : { ...timer, ...seen, due: timer.due ?? due };
}

/** When a timer next needs a worker, if it does. */
export function wakeTime(timer: Timer | undefined): number | undefined {
  if (!timer || !isLive(timer)) return undefined;
  const { retryAt = 0, due = 0, tries } = timer;
  // After a try, the record has not been seen, and so its time is not known.
  return tries ? retryAt : Math.max(retryAt, due);
}

/** The row for a timer, with a wake-up for its next time. */
export function timerRow(
  name: string,
  before: Timer | undefined,
  timer: Timer | undefined,
  schedule: Omit<Schedule, "at">,
): Next {
  return rowOf(name, before, timer, { ...schedule, at: wakeTime(timer) });
}
