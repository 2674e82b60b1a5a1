import { digest } from "../../base/digest.ts";
import { fieldsOf } from "../../base/objects.ts";
import { quote } from "../../base/text.ts";
import { invalidInput } from "../../contract/arguments.ts";
import { type Issue, received } from "../../schema/issues.ts";
import type { Call, Loaded, Target } from "../call/call.ts";
import { asName, idScopeOf, recordKeyOf } from "../call/identity.ts";
import { runHook } from "../call/run-hook.ts";
import { checkId } from "../declare/own-arguments.ts";
import type { Locks } from "../scope/attempt.ts";
import { recordName } from "../storage/history-store.ts";
import { isNobody } from "./authenticate.ts";
import { isRuledOut } from "./check.ts";
import { load, notFound } from "./load.ts";

const MAX_LOCKS = 100;

/** Records by the names of their locks. */
export type LockedRecords = Map<string, Target>;

/** The name of a record's lock. */
export function lockName({ type, id }: Target, principal: unknown): string {
  return `lock:${digest(idScopeOf(type, principal), type.name, commonSpelling(id))}`;
}

/**
 * One spelling for all the ids that a database may treat as one: in any case, with spaces around them, as a number in
 * any form, or as a UUID with or without its dashes. Two records that only look alike merely take turns.
 */
function commonSpelling(id: string): string {
  const text = id.trim().toLowerCase();
  const digits = text.replace(/^urn:uuid:|[-{}]/g, "");
  const plain = /^[\da-f]{32}$/.test(digits) ? digits : text;
  const number = Number(plain.replaceAll("_", ""));
  return Number.isFinite(number) ? String(number) : plain;
}

/** The locks of some records, as a scope takes them. */
export function locksOf(records: LockedRecords): Locks {
  return new Map([...records].map(([name, { type, id }]) => [name, `${type.name} ${quote(id)}`]));
}

/** The records that a write will change: its own, and those that its `locks` names. */
export function recordsToLock(call: Call, record: Loaded | undefined): Promise<LockedRecords> {
  return call.trace.during("locks", async () => {
    // A call that will be refused needs only its own lock, and `locks` may not expect a record in that state.
    const isEarly = call.mode.name === "timer" && !call.mode.timer.isDue(record!);
    const hasOthers = call.operation.declared.locks && !isEarly && !isRuledOut(call, record);
    const records: LockedRecords = hasOthers ? await otherRecords(call, record) : new Map();
    return record ? records.set(lockName(record, call.principal), record) : records;
  });
}

/** Loads the records that the author's `locks` names, since a lock is named after the id that `load` returns. */
async function otherRecords(call: Call, record: Loaded | undefined): Promise<LockedRecords> {
  const { operation: { declared }, input, ctx, principal } = call;
  const context = { ctx, principal, id: record?.id, current: record?.current };
  const named = await runHook(call, "locks", () => declared.locks?.(input, context));
  if (!Array.isArray(named)) throw new TypeError("`locks` must return a list of { resource, id }");
  // An order with many lines may name one record many times.
  const count =
    new Set(named.map(fieldsOf).map(({ resource, id }) => `${resourceName(resource)} ${id}`)).size;
  if (count > MAX_LOCKS) {
    throw invalidInput([{
      path: "",
      message: `one call may change ${MAX_LOCKS} other records at most, and this names ${count}`,
    }]);
  }

  const records: LockedRecords = new Map();
  const seen = new Set<string>();
  for (const entry of named) {
    const target = targetOf(call, entry);
    const { as = principal } = fieldsOf(entry);
    if (isNobody(as)) throw notFound(target);
    const asSent = recordName(recordKeyOf(target, as));
    if (seen.has(asSent)) continue;
    seen.add(asSent);
    const loaded = await load({ ...call, principal: as }, target);
    records.set(lockName(loaded, as), loaded);
  }
  return records;
}

/** `locks` gives a resource as its definition, or as its name. */
function resourceName(resource: unknown): unknown {
  return fieldsOf(resource).name ?? resource;
}

function targetOf({ runtime }: Call, entry: unknown): Target {
  const { resource, id: given } = fieldsOf(entry);
  const name = resourceName(resource);
  const type = runtime.types.get(String(name));
  if (!type) {
    const names = [...runtime.types.keys()].join(", ");
    throw new TypeError(
      `\`locks\` must give each \`resource\` as one of ${names}; it gave ${received(name)}`,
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
