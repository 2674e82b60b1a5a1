import type { WakeUp } from "../../core/storage/scheduler.ts";

/** A wake-up, as a job that pg-boss can insert. */
export interface TimerJob {
  /** The wake-up's id. */
  id: string;
  /** The rest of the wake-up. */
  data: { at: number; data: string };
  /** Its group. */
  group: { id: string };
  /** When it is due, as an ISO time. */
  startAfter: string;
  /** Higher for an earlier timer. */
  priority: number;
}

/** The shortest heartbeat that pg-boss allows. */
export const HEARTBEAT_SECONDS = 10;

const MAX_INTEGER = 2 ** 31 - 1;

/** PostgreSQL can't read the ISO form of a later time. */
const LAST_TIME = Date.UTC(9999, 11, 31);

/** These settings override the queue's, which could otherwise make pg-boss drop a timer. */
const SETTINGS = {
  heartbeatSeconds: HEARTBEAT_SECONDS,
  // The kit counts a transition's failures itself. pg-boss retries a job only when its worker has died.
  retryLimit: MAX_INTEGER,
  retryDelay: 0,
  retryBackoff: false,
  // A heartbeat does not postpone a job's expiry, so this is the longest that pg-boss allows.
  expireInSeconds: 14 * 24 * 60 * 60,
  // By default, pg-boss deletes a job that nobody has taken for two weeks.
  retentionSeconds: MAX_INTEGER,
};

/**
 * The priority of a timer that is due at this time. pg-boss fetches by priority and then by age, and its index is in
 * that order. With this, a fetch takes the earliest first, and stops before the timers that are not yet due.
 */
export function priorityAt(at: number): number {
  return Math.max(MAX_INTEGER - Math.floor(Math.max(at, 0) / 1000), -MAX_INTEGER);
}

/** The jobs for some wake-ups. pg-boss refuses an id that comes twice in one insert, so only the first is kept. */
export function jobsOf(wakeUps: WakeUp[]): TimerJob[] {
  const jobs = new Map<string, TimerJob>();
  for (const { id, at, group, data } of wakeUps) {
    if (jobs.has(id)) continue;
    const startAfter = new Date(Math.min(Math.max(Math.ceil(at), 0), LAST_TIME)).toISOString();
    jobs.set(id, {
      ...SETTINGS,
      id,
      data: { at, data },
      group: { id: group },
      startAfter,
      priority: priorityAt(at),
    });
  }
  return [...jobs.values()];
}
