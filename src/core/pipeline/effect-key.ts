// `effectKey` stays the same until its write commits, and is never given out again after that.
//
// A key is a digest of which write it is, and of some counters in the ledger. Nothing is stored before `execute`, so
// a crash changes no key. A key ends when one of its counters goes up, which commits together with the write.
// Other services store these keys, so neither their parts nor the counters' names may ever change.
import { digest } from "../../base/digest.ts";
import type { Call, Loaded, Target } from "../call/call.ts";
import { idScopeOf, keyOwnerOf, tenantOf } from "../call/identity.ts";
import type { Operation } from "../declare/operation.ts";
import type { Attempt } from "../scope/attempt.ts";
import { isInMemory } from "../storage/in-memory.ts";
import type { Ledger } from "../storage/ledger.ts";
import { meaningDigest } from "./argument-digests.ts";
import type { KeyEntry } from "./idempotency.ts";

/** The key of one run of `execute`. */
export interface Effect {
  /** The name of the counter that ends it. A key that belongs to one call has none. */
  readonly name?: string;
  /** Returns the key, which then ends if the write is made. Most writes never call this, and store nothing. */
  use(): string;
  /** Like `use`, but `renew` does not change what it returns. The keys of inner calls are made from this. */
  useAsOuter(): string;
  /** Ends the key, even if the write fails. */
  renew(): void;
}

/** Says which attempts are the same write. */
export interface WriteIdentity {
  /** The counters of the write's commits and renewals, and then those that other writes to its record may raise. */
  readonly counters: string[];
  /** What the key is made of while every counter is zero. */
  readonly parts: unknown[];
  /** For a transition, what tells it from other writes of the same transition on the same record. */
  readonly variant?: string[];
}

/** The identity of a write on a record, or of one with an idempotency key. Any other is the same only as itself. */
export function identityOf(
  call: Call,
  record: Target | undefined,
  key?: KeyEntry,
): WriteIdentity | undefined {
  if (record) return transitionIdentity(call, record, variantOf(call));
  if (!key) return undefined;
  const parts = ["key", key.name, meaningDigest(call), key.tenant];
  return { counters: ownCounters(digest(...parts)), parts };
}

/** The same write, for the same record under another id, or for a repeat of it within one transaction. */
export function identityFor(
  call: Call,
  record: Target,
  { variant = [] }: WriteIdentity,
  repeat = 0,
): WriteIdentity {
  return transitionIdentity(call, record, repeat ? [...variant, String(repeat)] : variant);
}

function variantOf(call: Call): string[] {
  const { operation: { info: { from = [], to = from, removes }, declared }, runtime, principal } = call;
  const alwaysLeaves = removes || !to.some((state) => from.includes(state));
  const variant = alwaysLeaves ? [] : [meaningDigest(call)];
  if (!declared.perCaller) return variant;
  const caller = keyOwnerOf(runtime.hooks, principal);
  if (caller === null) {
    throw new TypeError("Cannot use `perCaller`: the principal has no `id`; set `callerId` on createKit");
  }
  return [digest(variant, caller, tenantOf(runtime.hooks, principal))];
}

function transitionIdentity(call: Call, record: Target, variant: string[]): WriteIdentity {
  const { storedName: local } = call.operation;
  const removals = recordCounter(call, record);
  return {
    counters: [...ownCounters(`${removals}:${local}:${variant.join(":")}`), `${removals}:${local}`, removals],
    parts: ["once", idScopeOf(record.type, call.principal), record.type.name, record.id, local, ...variant],
    variant,
  };
}

function ownCounters(name: string): string[] {
  return [name, `${name}:renewed`];
}

/** The name of the counter of a record's removals, with which the names of its other counters begin. */
function recordCounter({ principal }: Call, { type, id }: Target): string {
  return digest("record", idScopeOf(type, principal), type.name, id);
}

/** The key of a write that has an identity. `earlier` replaces its first key. */
export async function effectOf(
  call: Call,
  record: Loaded | undefined,
  identity: WriteIdentity,
  { counters }: Attempt,
  earlier?: string,
): Promise<Effect> {
  const { ledger } = call.runtime.queue;
  const [own, renewals] = identity.counters;
  const version = record?.current.version;
  const read = await counters.read(identity.counters);

  function keyAt(name: string, counts: number[]): string {
    if (earlier && !counts.some(Boolean)) return earlier;
    if (record && !call.operation.once && isInMemory(ledger)) {
      return keyInMemory(ledger, name, identity.parts, counts, version);
    }
    if (!counts.some(Boolean)) return digest(...identity.parts);
    const [commits, renewed, ...others] = counts;
    return digest(identity.parts, [commits, ...others], ...renewed ? [renewed] : []);
  }

  let isUsed = false;
  function spend(key: string): string {
    if (!isUsed) counters.add(own);
    isUsed = true;
    return key;
  }

  return {
    name: own,
    use: () => spend(keyAt(own, read())),
    useAsOuter: () => spend(keyAt(`${own}:outer`, read().map((count, index) => index === 1 ? 0 : count))),
    renew(): void {
      // In memory, the next key must differ from this one, even if nobody has asked for this one.
      keyAt(own, read());
      counters.addAnyway(renewals);
    },
  };
}

/** The latest key of each write, for each ledger in memory. */
const latestKeys = new WeakMap<Ledger, Map<string, { counts: string; origin: string; key: string }>>();

/**
 * A restart sets a memory ledger's counters back to zero, so they can't keep a spent key from coming back. There a key
 * is made of the record's version, or else is random, and is remembered until its counters move on.
 */
function keyInMemory(
  ledger: Ledger,
  name: string,
  parts: unknown[],
  counts: number[],
  version: unknown,
): string {
  const keys = latestKeys.get(ledger) ?? new Map();
  latestKeys.set(ledger, keys);
  const latest = keys.get(name);
  if (latest?.counts === String(counts)) return latest.key;
  // The last counter is that of removals. A record that has a removed one's id may have its versions too.
  const origin = digest(parts, counts.at(-1), version == null ? crypto.randomUUID() : String(version));
  const key = latest?.origin === origin ? digest("next", latest.key) : origin;
  keys.set(name, { counts: String(counts), origin, key });
  return key;
}

/** The key of a read, or of a write with no record and no idempotency key. It belongs to that one call. */
export function effectOfCall({ trace }: Call): Effect {
  const use = (): string => digest("unique", trace.callId);
  return { use, useAsOuter: use, renew(): void {} };
}

/** The key of an inner call that has no record, or whose record its outer call created. */
export async function effectAtPlace(
  outer: Effect,
  place: unknown[],
  attempt: Attempt | undefined,
): Promise<Effect> {
  // The outer key can't be renewed in its place, since other inner calls may have used theirs.
  const name = outer.name && digest("inner", outer.name, place);
  const read = name && attempt ? await attempt.counters.read([name]) : () => [0];
  return {
    name,
    use: () => digest("inner", outer.useAsOuter(), place, read()),
    useAsOuter: () => digest("inner", outer.useAsOuter(), place),
    renew: () => name && attempt?.counters.addAnyway(name),
  };
}

/**
 * Ends the keys that a write has made pointless: all of a removed record's, those of each other transition that
 * would have taken the record where it now is, and those of one that took it where it was.
 */
export function endOtherKeys(call: Call, from: string, after: Loaded, attempt: Attempt): void {
  const { operation, runtime: { queue: { ledger } } } = call;
  const { type: { offers }, current: { state } } = after;
  if (operation.info.removes) return attempt.counters.add(recordCounter(call, after));
  if (state === from) return;
  for (const other of offers) {
    if (other.storedName === operation.storedName) continue;
    // Unless a write commits with its counters, a crash can come between the two. In memory, it loses all counters.
    const mayBeUnnoted = !isInMemory(ledger) && (!attempt.isJoined || other.declared.transaction === false);
    if (isOvertaken(other, from, state) || mayBeUnnoted && !other.once && isDoneIn(other, from, offers)) {
      attempt.counters.add(`${recordCounter(call, after)}:${other.storedName}`);
    }
  }
}

/** Whether a record's move to `state` has done what a transition would have done. */
function isOvertaken(
  { info: { from: starts = [], to = [] } }: Operation,
  from: string,
  state: string,
): boolean {
  // A transition that can stay in its `to`, such as a withdrawal, is not done just because the record returns there.
  return to.length === 1 && to[0] === state && (starts.includes(from) || !starts.includes(state));
}

/** Whether a record's being in `state` shows that a transition has been made, or overtaken. */
function isDoneIn(transition: Operation, state: string, offers: Operation[]): boolean {
  const { from = [], to = [] } = transition.info;
  if (!to.includes(state) || from.includes(state)) return false;
  return to.length === 1 || offers.every((other) => other === transition || !other.info.to?.includes(state));
}
