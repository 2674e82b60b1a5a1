// Checks the declarations of transitions that run without a caller: `due`, `retry` and `working`.
import { checkFields } from "./check-fields.ts";
import type { Retry } from "./declarations.ts";
import { checkStates, mistake } from "./mistakes.ts";
import type { Operation, RecordType, TimedTransition } from "./operation.ts";

/** A resource's transitions that have a `due`. Throws on one that the kit could not run by itself. */
export function timedTransitionsOf(type: RecordType): TimedTransition[] {
  const stray = type.offers.find(({ declared }) => declared.retry && !declared.due);
  if (stray) {
    throw mistake(
      stray.info.name,
      "`retry` applies only to a timed transition; add `due`, or remove `retry`",
    );
  }
  const moves = type.offers.filter(({ declared }) => declared.due).map((move) => timedTransition(type, move));
  refuseCycle(moves.map(({ operation }) => operation).filter(({ declared }) => declared.due === "now"));
  return moves;
}

function timedTransition(type: RecordType, operation: Operation): TimedTransition {
  const { info: { name, from = [], to = from }, declared: { due, retry = {} } } = operation;
  if (typeof due !== "function" && due !== "now") throw mistake(name, '`due` must be a function, or "now"');
  requireNoInput(name, operation, "it has a `due`");
  if (due === "now" && to.some((state) => from.includes(state))) {
    throw mistake(
      name,
      'it is due "now", and might never stop; give it a `to` outside its `from`, or for a job in steps write `due: () => 0`',
    );
  }

  checkFields(name, ["attempts", "delayMs", "timeoutMs", "otherwise"], retry);
  const limits = retryLimitsOf(name, retry);
  if (retry.otherwise === undefined) return { operation, ...limits };

  const otherwise = transitionNamed(type, name, "otherwise", retry.otherwise);
  if (otherwise === operation) throw mistake(name, "its `otherwise` is itself; name another transition");
  requireNoInput(name, otherwise, `its \`otherwise\` is "${otherwise.local}"`);
  const uncovered = from.find((state) => !otherwise.info.from?.includes(state));
  if (uncovered) {
    throw mistake(
      name,
      `its \`otherwise\` does not run from "${uncovered}"; add that to the \`from\` of "${otherwise.local}"`,
    );
  }
  return { operation, ...limits, otherwise };
}

/** The numbers of a `retry`, with their defaults. Work that nothing takes over from is tried for about half a day. */
export function retryLimitsOf(name: string, retry: Retry): Omit<TimedTransition, "operation" | "otherwise"> {
  const { attempts = retry.otherwise === undefined ? 25 : 5, delayMs = 1000, timeoutMs = 5 * 60 * 1000 } =
    retry;
  if (!Number.isSafeInteger(attempts) || attempts < 1 || !(Number.isFinite(delayMs) && delayMs >= 0)) {
    throw mistake(
      name,
      "`retry` needs a whole number of `attempts` of at least 1, and a `delayMs` of at least 0",
    );
  }
  if (!(typeof timeoutMs === "number" && timeoutMs > 0)) {
    throw mistake(name, "`retry` needs a `timeoutMs` above 0");
  }
  return { attempts, delayMs, timeoutMs };
}

/** A cycle of transitions that are all due "now" would run for ever. */
function refuseCycle(moves: Operation[]): void {
  const follows = (next: Operation, { info }: Operation): boolean =>
    !info.removes && !!info.to?.some((state) => next.info.from?.includes(state));
  for (const first of moves) {
    const reached = new Set(moves.filter((next) => follows(next, first)));
    for (const move of reached) for (const next of moves) if (follows(next, move)) reached.add(next);
    if (!reached.has(first)) continue;
    throw mistake(
      first.info.name,
      'transitions that are due "now" lead back to it for ever; give one of them a time',
    );
  }
}

/** What the manifest says of a resource's working states. Throws if no task could run its `cancel` transition. */
export function workingOf(type: RecordType): { states: string[]; cancel?: string } | undefined {
  const { name, hooks: { working }, lifecycle } = type;
  if (!working) return undefined;
  checkFields(name, ["states", "cancel"], working);
  if (!working.states?.length) {
    throw mistake(name, "`working` needs `states`, the list of states that a record leaves by itself");
  }
  const states = checkStates(name, working.states, lifecycle.definition.states);
  if (working.cancel === undefined) return { states };

  const cancel = transitionNamed(type, name, "cancel", working.cancel);
  const { confirm, internal, idempotencyKey } = cancel.declared;
  const subject = `its \`cancel\` transition is "${cancel.local}"`;
  requireNoInput(name, cancel, subject);
  const obstacle = confirm
    ? "`confirm`"
    : internal
    ? "`internal`"
    : idempotencyKey === "required" && "the required key";
  if (obstacle) {
    throw mistake(
      name,
      `${subject}, which a client must be able to call with only an id; remove ${obstacle}`,
    );
  }
  if (!cancel.info.removes && (cancel.info.to ?? states).some((state) => states.includes(state))) {
    throw mistake(name, `${subject}, which needs a \`to\` outside the working states`);
  }
  return { states, cancel: cancel.info.name };
}

function transitionNamed({ offers }: RecordType, name: string, field: string, local: string): Operation {
  const transitions = offers.filter(({ kind }) => kind.target === "changed");
  const found = transitions.find((transition) => transition.local === local);
  if (found) return found;
  throw mistake(
    name,
    `its \`${field}\` names "${local}", which is not one of the transitions: ${
      transitions.map(({ local }) => local).join(", ")
    }`,
  );
}

function requireNoInput(name: string, { input }: Operation, subject: string): void {
  const [field] = input.json.required ?? [];
  if (field) {
    throw mistake(name, `${subject}, so nobody is there to send "${field}"; make that input optional`);
  }
}
