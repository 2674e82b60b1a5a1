import { fieldsOf } from "../../base/objects.ts";
import { quote } from "../../base/text.ts";
import { type Issue, received } from "../../schema/issues.ts";
import type { Call, Loaded, Target } from "../call/call.ts";
import { busy, type Holds, ledgerFailure } from "../call/holds.ts";
import { asName, idScopeOf } from "../call/identity.ts";
import { policyRefusal, stateRefusal } from "../call/rules.ts";
import { runHook } from "../call/hooks.ts";
import { invalidInput } from "../../contract/arguments.ts";
import { digest } from "../../base/digest.ts";
import { isNobody } from "./authenticate.ts";
import { load, notFound } from "./load.ts";
import { checkId } from "./own-arguments.ts";

const MAX_LOCKS = 100;

/** How many times a call takes a new set of locks because the last one was out of date. */
const MAX_ROUNDS = 20;

/** Records by the names of their locks. */
type Wanted = Map<string, Target>;

/** The name of a record's lock. */
export function lockName({ type, id }: Target, principal: unknown): string {
  return `lock:${digest(idScopeOf(type, principal), type.name, id)}`;
}

/** Takes the locks of the records that a write will change, and loads its own record while holding them. */
export function lockAndLoad(call: Call, holds: Holds): Promise<Loaded | undefined> | undefined {
  if (call.operation.declared.locks) return lockSeveral(call, holds);
  return call.target && lockOne(call, holds, call.target);
}

/** Locks before it loads, which saves a query unless the store spells the id differently from the caller. */
async function lockOne(call: Call, holds: Holds, { type, id: sent }: Target): Promise<Loaded> {
  let id = sent;
  // The second round is for an id that the store spells another way.
  for (let round = 0; round < 2; round++) {
    const target = { type, id };
    const loadsAsLocked = async (): Promise<boolean> => (id = (await load(call, target)).id) === target.id;
    // Loading before the wait keeps a caller who can't see the record from learning that it is busy.
    if (await take(call, holds, lockName(target, call.principal), loadsAsLocked)) {
      const record = await load(call, target);
      if (record.id === target.id) return record;
      id = record.id;
      await holds.unlock();
    } else if (id === target.id) throw stillRunning(call, target);
  }
  throw new TypeError(`The \`load\` of "${type.name}" must return the same \`id\` when it is given that id`);
}

/** Every caller takes its locks in the order of their names, so that two calls cannot deadlock. */
async function lockSeveral(call: Call, holds: Holds): Promise<Loaded | undefined> {
  const known = new Map<string, Loaded>();
  for (let round = 0; round <= MAX_ROUNDS; round++) {
    const record = call.target && await load(call, call.target);
    const wanted = isRuledOut(call, record) ? new Map() : await otherRecords(call, record, known);
    if (record) wanted.set(lockName(record, call.principal), record);
    if ([...wanted.keys()].every((name) => holds.locks.has(name))) return record;

    await holds.unlock();
    for (const [name, target] of [...wanted].sort(([a], [b]) => a < b ? -1 : 1)) {
      if (!await take(call, holds, name)) throw stillRunning(call, target);
    }
  }
  throw busy(call, "The records that this change needs keep changing");
}

/** A call that will be refused needs only its own lock, and `locks` may not expect a record in that state. */
function isRuledOut({ operation, principal, trace }: Call, record: Loaded | undefined): boolean {
  trace.step = "check";
  return !!(stateRefusal(operation, record, principal) ??
    (record && policyRefusal(operation, record, principal)));
}

/** Loads the records that the author's `locks` names. `known` holds those that were loaded before. */
export async function otherRecords(
  call: Call,
  record: Loaded | undefined,
  known: Map<string, Loaded> = new Map(),
): Promise<Wanted> {
  const { operation: { declared }, input, ctx, principal, trace } = call;
  trace.step = "locks";
  const context = { ctx, principal, id: record?.id, current: record?.current };
  const named = await runHook(call, () => declared.locks?.(input, context));
  if (!Array.isArray(named)) throw new TypeError("`locks` must return a list of { resource, id }");
  // An order with many lines may name one record many times.
  const count = new Set(named.map(fieldsOf).map(({ resource, id }) => `${resource} ${id}`)).size;
  if (count > MAX_LOCKS) {
    throw invalidInput([{
      path: "",
      message: `one call may change ${MAX_LOCKS} other records at most, and this names ${count}`,
    }]);
  }

  const wanted: Wanted = new Map();
  for (const entry of named) {
    const target = targetOf(call, entry);
    const { as = principal } = fieldsOf(entry);
    if (isNobody(as)) throw notFound(target);
    const asSent = lockName(target, as);
    const loaded = known.get(asSent) ?? await load({ ...call, principal: as }, target);
    known.set(asSent, loaded);
    wanted.set(lockName(loaded, as), loaded);
  }
  return wanted;
}

function targetOf({ runtime }: Call, entry: unknown): Target {
  const { resource, id: given } = fieldsOf(entry);
  const type = runtime.types.get(String(resource));
  if (!type) {
    const names = [...runtime.types.keys()].join(", ");
    throw new TypeError(
      `\`locks\` must give each \`resource\` as one of ${names}; it gave ${received(resource)}`,
    );
  }
  // The id often comes from the caller's input, where it may be blank.
  const id = given === "" ? given : asName(given);
  if (id === undefined) throw new TypeError(`\`locks\` names a record of "${type.name}" with no \`id\``);
  const issues: Issue[] = [];
  checkId(`the id of a ${type.name}`, id, issues);
  if (issues.length) throw invalidInput(issues);
  return { type, id };
}

/** Takes one lock, unless the call has it already. False if the wait ended without it. */
async function take(
  call: Call,
  holds: Holds,
  name: string,
  beforeWaiting?: () => Promise<boolean>,
): Promise<boolean> {
  if (holds.locks.has(name)) return true;
  call.trace.step = "ledger";
  const result = await holds.waitFor(name, { beforeWaiting });
  if (result.status === "failed") throw ledgerFailure(call, result.error);
  if (result.status === "acquired") holds.locks.set(name, result.hold);
  return result.status === "acquired";
}

function stillRunning(call: Call, { type, id }: Target): Error {
  return busy(call, `Another change to ${type.name} ${quote(id)} is still running`);
}
