// A task is work that the kit owes to one record: a timed transition, or its events for one subscriber. It is one
// row of the scheduler, and it has at most one wake-up. Later releases must read these rows, so fields may only be added.
import { clip } from "../../../base/text.ts";
import type { ChatKitError } from "../../../contract/error.ts";
import type { LastError } from "../../declare/contexts.ts";
import type { Retrying } from "../../declare/operation.ts";

/** What a task is for. */
export interface About {
  resource: string;
  id: string;
  /** The name that the transition is stored under, or the subscriber's name. */
  move: string;
  isSubscriber?: true;
  /** What `system` is told. */
  tenant?: string;
  /** The `idScope` of the record, which the principal from `system` must have too. */
  idScope?: string;
}

/** Where a task stands. */
export type Phase =
  /** Its time has not come, or it has not been tried yet. */
  | "waiting"
  /** It has failed, and will be tried again. */
  | "retrying"
  /** It has failed too often, and waits for an operator. */
  | "parked"
  /** It has run and left its record in the same state. It is kept so that it does not run again. */
  | "done"
  /** An operator has given it up. */
  | "dismissed";

/** A task, as it is stored. */
export interface Task {
  about: About;
  phase: Phase;
  /** Changes when its attempts start again, so that a late failure of an earlier round is not counted. */
  round: string;
  /** How many attempts have failed. */
  attempts: number;
  /** How many times in a row it could not even be attempted. */
  tries: number;
  /** When it may be tried again. */
  retryAt?: number;
  /** When it first failed, and when and how it last did. */
  failure?: { firstAt: number; at: number; error: LastError };
  /** Set once the attempts are used up and `otherwise` has taken over, with the error that it is given. */
  otherwise?: { after: number; error?: LastError };
  /** The wake-up that will look at it next. */
  wakeUp?: { id: string; at: number };
}

/** How a task is retried that can't be attempted at all. This lasts about half a day, so that a deploy can finish. */
const TRIES: Retrying = { attempts: 25, delayMs: 1000 };

/** The longest delay between two attempts, unless `delayMs` itself is longer. */
const MAX_DELAY_MS = 60 * 60 * 1000;

const MAX_MESSAGE_LENGTH = 500;

/** The fields of a task whose attempts start from the first. */
export function newRound(): Omit<Task, "about" | "wakeUp"> {
  const nothingYet = { retryAt: undefined, failure: undefined, otherwise: undefined };
  return { phase: "waiting", round: crypto.randomUUID(), attempts: 0, tries: 0, ...nothingYet };
}

/** Whether a task is still to be run by a worker. */
export function isLive({ phase }: Task): boolean {
  return phase === "waiting" || phase === "retrying";
}

/** How many attempts have failed at what runs next: the work itself, or its `otherwise`. */
export function failedAttempts({ attempts, otherwise }: Task): number {
  return attempts - (otherwise?.after ?? 0);
}

/** A task after an attempt has failed. */
export function afterAttempt<T extends Task>(
  task: T,
  refusal: ChatKitError,
  retrying: Retrying,
  now: number,
): T {
  const retryAt = now + delayAfter(failedAttempts(task), retrying);
  return withinLimit(
    { ...withFailure(task, refusal, now), attempts: task.attempts + 1, tries: 0, retryAt },
    retrying,
  );
}

/** A task after it could not be attempted. That uses up no attempt. */
export function afterTry<T extends Task>(task: T, refusal: ChatKitError, now: number): T {
  const [tries, retryAt] = [task.tries + 1, now + delayAfter(task.tries, TRIES)];
  return {
    ...withFailure(task, refusal, now),
    tries,
    retryAt,
    ...tries >= TRIES.attempts && { phase: "parked" },
  };
}

/** Parks a task that has no attempts left, or hands it to its `otherwise`. A deploy may have changed the limit. */
export function withinLimit<T extends Task>(task: T, { attempts, otherwise }: Retrying): T {
  if (!isLive(task) || failedAttempts(task) < attempts && (otherwise || !task.otherwise)) return task;
  if (!otherwise || task.otherwise) return { ...task, phase: "parked" };
  return { ...task, retryAt: undefined, otherwise: { after: task.attempts, error: task.failure?.error } };
}

function withFailure<T extends Task>(task: T, { code, message, details }: ChatKitError, now: number): T {
  const error_id = typeof details?.error_id === "string" ? details.error_id : undefined;
  const error = { code, message: clip(message, MAX_MESSAGE_LENGTH), error_id };
  return { ...task, phase: "retrying", failure: { firstAt: task.failure?.firstAt ?? now, at: now, error } };
}

function delayAfter(earlierFailures: number, { delayMs }: Retrying): number {
  return Math.ceil(Math.min(delayMs * 2 ** Math.min(earlierFailures, 32), Math.max(delayMs, MAX_DELAY_MS)));
}
