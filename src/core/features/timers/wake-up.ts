import { digest } from "../../../base/digest.ts";
import type { StoredTimer } from "../../storage/scheduler.ts";

/** What a timer is for. It is stored as JSON and later releases must read it, so fields may only be added. */
export interface WakeUp {
  resource: string;
  id: string;
  /** The transition's name within its resource. */
  move: string;
  /** What `system` is told. */
  tenant?: string;
  /** The `idScope` of the record, which the principal from `system` must have too. */
  idScope?: string;
  /** It is for the transition's `otherwise`, since all attempts have failed. */
  otherwise?: true;
  /** It is a backup timer, saved before a write that may never have been made, so the record need not exist. */
  precaution?: true;
  /** How many times in a row it has failed before it could tell whether the transition is due. */
  errors?: number;
}

/** How far the clocks of two machines may differ. */
const CLOCK_MARGIN_MS = 1000;

/**
 * The timer for a wake-up. Those for the same transition and the same future time share an id, so that edits don't pile
 * them up. One that is due by `now` gets a new id, since a timer with that id may have fired already.
 */
export function timerFor(wakeUp: WakeUp, at: number, now: number): StoredTimer {
  const data = JSON.stringify(wakeUp);
  if (at <= now + CLOCK_MARGIN_MS) return { id: crypto.randomUUID(), at: Math.max(at, now), data };
  const id = digest("timer", wakeUp, at).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
  return { id, at, data };
}
