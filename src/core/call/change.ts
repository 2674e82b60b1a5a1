import { fieldsOf } from "../../base/objects.ts";
import { clip } from "../../base/text.ts";
import type { Current } from "../declare/contexts.ts";
import type { RecordType, TimedTransition } from "../declare/operation.ts";
import type { RecordKey } from "../storage/history-store.ts";
import { dueTime } from "../features/timers/due.ts";
import type { Call, Loaded } from "./call.ts";
import { synchronous } from "./hooks.ts";
import { asName, recordKeyOf } from "./identity.ts";

const MAX_SUMMARY_LENGTH = 500;

/** What one `execute` did to one record. History, timers and waiters all follow from this. */
export interface Change {
  readonly call: Call;
  /** The record as it is afterwards. */
  readonly record: Loaded;
  readonly key: RecordKey;
  /** The state before, or null for a new record. */
  readonly from: string | null;
  readonly summary: string | undefined;
  /** The timed transition that this change ran, and the time that it was due. */
  readonly made: { move: TimedTransition; due: number } | undefined;
}

/** Completes a change with what `execute` returned. Undefined if that names no record. */
export type EndChange = (returned: unknown) => Change | undefined;

/** Reads what a change needs of the record as it was, since `execute` may change that in place. */
export function beginChange(call: Call, type: RecordType, before: Loaded | undefined): EndChange {
  const from = before?.current.state ?? null;
  const summary = before && summaryOf(call, before.current);
  const made = before && madeBy(call, before);

  return (returned) => {
    const id = before?.id ?? asName(fieldsOf(returned).id);
    if (id === undefined) return undefined;
    // The write was made, even if what it returned will turn out to be wrong.
    const { state, view, version } = fieldsOf(returned) as Partial<Current>;
    const declared = call.operation.info.to?.[0] ?? from ?? type.lifecycle.definition.initial;
    const record = {
      type,
      id,
      current: { state: typeof state === "string" ? state : declared, view, version },
    };
    const key = recordKeyOf(record, call.principal);
    return { call, record, key, from, made, summary: before ? summary : summaryOf(call, record.current) };
  };
}

function summaryOf({ operation: { declared }, input, trace }: Call, current: Current): string | undefined {
  try {
    const text = synchronous("summary", declared.summary?.(input, current));
    if (text != null && typeof text !== "string") throw new TypeError("`summary` must return a string");
    return text && clip(text.replace(/[\s\p{Cc}]+/gu, " ").trim(), MAX_SUMMARY_LENGTH) || undefined;
  } catch (error) {
    trace.report(error, "history");
  }
}

/** If a caller runs a transition that is due, that counts as the timer's run. */
function madeBy({ timer, operation, trace }: Call, record: Loaded): Change["made"] {
  if (timer) return { move: timer.move, due: timer.due };
  const move = record.type.timed.find((move) => move.operation.local === operation.local);
  try {
    const due = move ? dueTime(move, record) : null;
    return move && due !== null && due <= Date.now() ? { move, due } : undefined;
  } catch (error) {
    trace.report(error, "timer");
  }
}
