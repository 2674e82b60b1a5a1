// The operator's view: the tasks that are failing, as an ordinary resource.
import { fieldsOf } from "../../../base/objects.ts";
import { ChatKitError } from "../../../contract/error.ts";
import { withJsonSchema } from "../../../schema/standard-schema.ts";
import type { Runtime } from "../../call/call.ts";
import type { Current, Definition } from "../../declare/contexts.ts";
import { defineResource } from "../../declare/define.ts";
import { defineLifecycle } from "../../declare/lifecycle.ts";
import type { Failure, FailureState } from "../../declare/api.ts";
import { afterUpdate, fromScheduler, type Next, rowOf, type Schedule, updateRows } from "./rows.ts";
import { newRound, type Task } from "./task.ts";

const STATES: FailureState[] = ["retrying", "parked"];
const PAGE_SIZE = 50;
const ROW_NAME = /^[\da-f]{64}$/;
const [TEXT, TIME] = [{ type: "string" }, { type: "string", format: "date-time" }];

const VIEW = /* @__PURE__ */ withJsonSchema<Failure, Failure>(
  { "~standard": { version: 1, vendor: "chat-kit", validate: (value) => ({ value: value as Failure }) } },
  {
    type: "object",
    properties: {
      resource: TEXT,
      record_id: TEXT,
      name: TEXT,
      tenant: TEXT,
      attempts: { type: "integer" },
      first_at: TIME,
      at: TIME,
      code: TEXT,
      message: TEXT,
      error_id: TEXT,
    },
    required: ["resource", "record_id", "name", "attempts", "first_at", "at", "code", "message"],
  },
);

interface Filters {
  state?: FailureState;
  cursor?: string;
}

const FILTERS = /* @__PURE__ */ withJsonSchema<Filters, Filters>({
  "~standard": {
    version: 1,
    vendor: "chat-kit",
    validate(input) {
      const { state, cursor } = fieldsOf(input) as Filters;
      if (state !== undefined && !STATES.includes(state)) {
        return { issues: [{ path: ["state"], message: 'expected "retrying" or "parked"' }] };
      }
      return cursor === undefined || ROW_NAME.test(cursor)
        ? { value: { state, cursor } }
        : { issues: [{ path: ["cursor"], message: "expected the `next_cursor` of the page before" }] };
    },
  },
}, {
  type: "object",
  properties: {
    state: { type: "string", enum: STATES, description: "Only failures in this state" },
    cursor: { type: "string", description: "The `next_cursor` of the page before" },
  },
});

/** A worker whose clock is this far ahead may have taken a wake-up already. */
const CLOCK_MARGIN_MS = 500;

/** The schedule of a task that an operator has changed, and that a worker should now look at. */
function atOnce({ about, wakeUp }: Task): Schedule {
  const now = Date.now();
  if (!about.isSubscriber) return { at: 0, now, spent: wakeUp?.id };
  // A delivery holds no lock, so a second wake-up could overtake the one that is running. That one is kept.
  return { at: wakeUp && wakeUp.at <= now + CLOCK_MARGIN_MS ? wakeUp.at : 0, now };
}

/** Changes a failure's row, and returns its new value. */
async function change(
  runtime: Runtime,
  name: string,
  next: (task: Task) => Next,
): Promise<string | undefined> {
  let written: Next | undefined;
  function update(value: string | undefined): Next | undefined {
    const task: Task = JSON.parse(value ?? "{}");
    return written = STATES.includes(task.phase as FailureState) ? next(task) : undefined;
  }
  await afterUpdate(runtime, await updateRows(runtime.scheduler, new Map([[name, update]])));
  if (!written) throw new ChatKitError("NOT_FOUND", "The failure has just gone away.");
  return written.value;
}

/** Starts a failure's attempts again, now. Returns its row. */
export function restart(runtime: Runtime, name: string): Promise<string | undefined> {
  return change(runtime, name, (task) => {
    const again: Task = { ...task, ...newRound(), phase: "retrying", failure: task.failure };
    return rowOf(name, task, again, atOnce(task));
  });
}

/** Declares the resource `failure`. `runtime` is called only once the kit exists. */
export function failureResource(
  runtime: () => Runtime,
  isOperator: (principal: unknown) => boolean,
): Definition {
  function currentOf(value: string | undefined): Current<Failure, FailureState> | undefined {
    const { about, phase, attempts, failure }: Task = JSON.parse(value ?? "{}");
    if (!failure || phase !== "retrying" && phase !== "parked") return undefined;
    const { resource, id: record_id, move, tenant, isSubscriber } = about;
    const name = !isSubscriber && runtime().types.get(resource)?.renamedTransitions.get(move) || move;
    const [first_at, at] = [failure.firstAt, failure.at].map((time) => new Date(time).toISOString());
    return {
      state: phase,
      view: { resource, record_id, name, tenant, attempts, first_at, at, ...failure.error },
    };
  }

  // The scheduler is not used through a write's transaction here.
  const common = { from: STATES, bulk: true, transaction: false };
  const changesByItself = { volatile: true };
  return defineResource<unknown, unknown, Failure, FailureState>({
    name: "failure",
    description:
      "A failure is a timer or an event that is being retried, or that was parked after its last attempt.",
    lifecycle: defineLifecycle({
      states: STATES,
      initial: "retrying",
      transitions: [
        { name: "park", from: "retrying", to: "parked" },
        { name: "retry", from: STATES, to: "retrying" },
      ],
    }),
    view: VIEW,
    heading: "name",
    columns: ["resource", "record_id", "message", "at"],
    fields: { attempts: changesByItself, at: changesByItself, error_id: changesByItself },
    async load(id, { principal }) {
      if (!isOperator(principal) || !ROW_NAME.test(id)) return null;
      return currentOf((await fromScheduler(runtime().scheduler.read([id])))[0]);
    },
    list: {
      title: "Failures",
      description: "List the timers and events that are failing or parked, for every tenant.",
      input: FILTERS,
      guard: (_, { principal }) => isOperator(principal),
      async execute({ state, cursor = "" }: Filters) {
        const rows = await fromScheduler(
          runtime().scheduler.list(state ? [state] : STATES, cursor, PAGE_SIZE + 1),
        );
        const items = rows.slice(0, PAGE_SIZE).flatMap(({ name: id, value }) => {
          const current = currentOf(value);
          return current ? { id, ...current } : [];
        });
        return { items, next_cursor: rows.length > PAGE_SIZE ? rows[PAGE_SIZE - 1].name : null };
      },
    },
    transitions: {
      retry: {
        ...common,
        to: "retrying",
        title: "Retry",
        description:
          "Start the attempts again, now, with the same effectKey. A service may have forgotten that key " +
          "since `first_at`, so check that an earlier attempt had no effect there.",
        intent: "primary",
        execute: async (_, { id }) => currentOf(await restart(runtime(), id))!,
      },
      dismiss: {
        ...common,
        removes: true,
        title: "Dismiss",
        description:
          "Give this work up. A timer runs no `otherwise`, and a record's later events are delivered.",
        intent: "destructive",
        confirm: (_, { view: { name, resource, record_id, tenant } }) =>
          `Give up ${name} of ${resource} ${record_id}${tenant === undefined ? "" : ` in ${tenant}`}?`,
        async execute(_, { id, current }) {
          // A worker drops a dismissed event, and goes on with the next.
          await change(runtime(), id, (task) => {
            const schedule = task.about.isSubscriber ? atOnce(task) : { at: undefined, now: Date.now() };
            return rowOf(id, task, { ...task, phase: "dismissed" }, schedule);
          });
          return current;
        },
      },
    },
  });
}

/** The report that some work was parked. Its cause has been reported before. */
export class ParkedError extends Error {}

/** The error for `onError` when a task has been parked. */
export function parkedError({ hooks }: Runtime, name: string, what: string, { failure }: Task): Error {
  const how = `call failure_retry with the id ${name}`;
  const advice = hooks.operator ? how : `set \`operator\` on createKit, and ${how}`;
  const reason = `${failure?.error.code}: ${failure?.error.message.replace(/\.$/, "")}`;
  return new ParkedError(`Parked ${what}, which last failed with ${reason}. To try again, ${advice}`);
}
