// The declarations of subscribers, and the checks that prepare them at start-up.
import type { Awaitable } from "../../base/awaitable.ts";
import { isObject } from "../../base/objects.ts";
import { checkFields } from "./check-fields.ts";
import { retryLimitsOf } from "./check-timed.ts";
import type { Log } from "./contexts.ts";
import type { Retry } from "./declarations.ts";
import { mistake } from "./mistakes.ts";
import type { Operation, Retrying } from "./operation.ts";

/** A write to a record that has been committed. */
export interface WriteEvent<Capability = string> {
  /** Unique to this event and subscriber. It is the same each time that the event is delivered. */
  id: string;
  /** When the write was made, as an ISO time. */
  at: string;
  /** The name of the write. */
  capability: Capability;
  /** The resource's name. */
  resource: string;
  /** The record's id. */
  record_id: string;
  /** The record's tenant, or else that of the caller. */
  tenant?: string;
  /** The state before, or null for a new record. */
  from: string | null;
  /** The state afterwards. */
  to: string;
  /** The version afterwards, where the record has one. */
  version?: string | number;
  /** Set if the write removed the record. */
  removed?: true;
  /** The record's view afterwards, as JSON. */
  data: unknown;
  /** The caller, as `callerId` names them. */
  caller?: string;
  /** The id of the call, as in `onCall` and the history. */
  call_id: string;
}

/** What `handle` is given beside its event. */
export interface SubscriberContext<Ctx> {
  /** The kit's own `ctx`. */
  ctx: Ctx;
  /** Aborts after `retry.timeoutMs`, or when the worker stops. */
  signal: AbortSignal;
  /** Writes to the kit's `logger`. */
  log: Log;
}

/** Code that is told of writes after they have been committed. */
export interface Subscriber<Ctx = unknown, Capability = string> {
  /** The writes that it is told of. The default is every write to a record. */
  on?: readonly Capability[];
  /** How a delivery that fails is retried. */
  retry?: Omit<Retry, "otherwise">;
  /** Is given each event at least once, and one record's events in order. If it throws, it gets that event again. */
  handle(event: WriteEvent<Capability>, context: SubscriberContext<Ctx>): Awaitable<unknown>;
}

/** A subscriber, checked and with its defaults. */
export interface PreparedSubscriber extends Retrying {
  name: string;
  declared: Subscriber;
  /** The names of the writes that it is told of. */
  on: ReadonlySet<string>;
  timeoutMs: number;
}

/** Checks a kit's `subscribers` against its operations. */
export function prepareSubscribers(
  subscribers: unknown,
  operations: Operation[],
): Map<string, PreparedSubscriber> {
  if (subscribers === undefined) return new Map();
  if (!isObject(subscribers)) {
    throw mistake("subscribers", "it must be an object with each subscriber under its name");
  }
  const writes = operations.filter(({ kind }) => kind.name === "create" || kind.name === "transition").map((
    { info },
  ) => info.name);

  return new Map(
    Object.entries(subscribers).map(([name, given]) => {
      if (!/^[\w-]{1,64}$/.test(name)) {
        throw mistake(name, "a subscriber's name has up to 64 letters, digits, - and _");
      }
      if (!isObject(given)) {
        throw mistake(name, "a subscriber is an object with `handle`");
      }
      checkFields(name, ["on", "retry", "handle"], given);
      const declared = given as unknown as Subscriber;
      const { on = writes, retry = {} } = declared;
      checkFields(name, ["attempts", "delayMs", "timeoutMs"], retry);
      const stray = on.find((capability) => !writes.includes(capability));
      if (stray !== undefined || declared.on?.length === 0) {
        const fault = stray === undefined ? "is empty" : `names "${stray}", which is not a write to a record`;
        throw mistake(name, `its \`on\` ${fault}; choose from ${writes.join(", ")}`);
      }
      return [name, { name, declared, on: new Set(on), ...retryLimitsOf(name, retry) }];
    }),
  );
}
