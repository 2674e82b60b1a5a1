import { quote } from "../../../base/text.ts";
import type { Current } from "../../declare/contexts.ts";
import { synchronous } from "../../call/hooks.ts";
import { stateRefusal } from "../../call/rules.ts";
import type { Loaded } from "../../call/call.ts";
import type { TimedTransition } from "../../declare/operation.ts";

/** A date, or a date and a time with a zone. PostgreSQL writes a space for the T, and may leave out the minutes. */
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(?:Z|([+-]\d\d):?(\d\d)?))?$/i;

/** When a transition is due for a record, in epoch milliseconds. Null if the state, `when` or `due` rules it out. */
export function dueTime({ operation }: TimedTransition, record: Loaded): number | null {
  const { due } = operation.declared;
  if (stateRefusal(operation, record, undefined)) return null;
  // Every round of a "now" transition has the same time, so one that has been given up stays given up.
  return typeof due === "function" ? timeOf(synchronous("due", due(record.current))) : 0;
}

/** Whether a record is in a state that a transition starts from. */
export function startsFrom({ operation }: TimedTransition, state: Current["state"] | null): boolean {
  return state !== null && !!operation.info.from?.includes(state);
}

function timeOf(value: unknown): number | null {
  if (value == null) return null;
  const time = new Date(typeof value === "string" ? parseTime(value) : numberOf(value)).getTime();
  if (Number.isNaN(time)) {
    throw new TypeError(
      `\`due\` returned ${
        quote(String(value))
      }; return a Date, an ISO time with a zone, epoch milliseconds or null`,
    );
  }
  // As milliseconds this is a day in 1970, and the transition would run at once.
  if (time >= 1e9 && time < 1e10) {
    throw new TypeError(`\`due\` returned ${time}, which is in seconds; multiply it by 1000`);
  }
  return time;
}

function numberOf(value: unknown): number {
  return value instanceof Date || typeof value === "number" || typeof value === "bigint"
    ? Number(value)
    : NaN;
}

function parseTime(text: string): number {
  // Drivers give a BIGINT as text.
  if (/^\d{10,}$/.test(text)) return Number(text);
  const [, date, time = "00:00", hours = "+00", minutes = "00"] = ISO_TIME.exec(text.trim()) ?? [];
  return date ? Date.parse(`${date}T${time}${hours}:${minutes}`) : NaN;
}
