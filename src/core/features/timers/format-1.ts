// Version 0.2 kept a note for a timer that had failed or ended, under the name that its row has now. A name is a
// digest, so a note can only be read once its record is next touched.
import type { Retrying } from "../../declare/operation.ts";
import type { Task } from "../work/task.ts";

/** The note of version 0.2. */
interface Round {
  /** What the effect key was made from. */
  seed?: string;
  /** How many attempts have failed, at the transition and then at its `otherwise`. */
  failures?: number;
  retryAt?: number;
  /** The time for which the transition has run or been given up. */
  endedFor?: number;
}

const UNKNOWN_ERROR = { code: "INTERNAL", message: "An attempt failed before the upgrade" };

/** What a note says, as the fields of a timer. */
export function fromFormat1(
  { seed, failures = 0, retryAt, endedFor }: Round,
  retrying: Retrying | undefined,
): Partial<Task> & { due?: number; seed: string | null; since: number } {
  const always = { round: "0.2", since: 0, seed: seed ?? null };
  if (endedFor !== undefined) return { ...always, phase: "done", due: endedFor };
  if (!failures) return always;
  const failure = { firstAt: Date.now(), at: Date.now(), error: UNKNOWN_ERROR };
  const otherwise = retrying?.otherwise && failures >= retrying.attempts
    ? { after: retrying.attempts, error: UNKNOWN_ERROR }
    : undefined;
  return { ...always, phase: "retrying", attempts: failures, retryAt, failure, otherwise };
}
