import { fieldsOf } from "../../base/objects.ts";
import { quote } from "../../base/text.ts";
import type { Call, Follower, Loaded, Target } from "../call/call.ts";
import { asName } from "../call/identity.ts";
import type { Current } from "../declare/contexts.ts";
import type { RecordType } from "../declare/operation.ts";
import type { Attempt } from "../scope/attempt.ts";
import { endOtherKeys } from "./effect-key.ts";
import { type LockedRecords, lockName } from "./record-lock.ts";

/** One run of an outermost `execute`, with all its inner calls. Each attempt at a write has a new one. */
export class UnitOfWork {
  /** The outermost call. */
  readonly call: Call;
  /** The attempt that it is part of, if it is a write. */
  readonly attempt: Attempt | undefined;
  /** The throw that fails the outermost call, even if it was caught. */
  failure: { error: unknown } | undefined;
  readonly followers: readonly Follower[];
  /** The names of the locks of the records that were created in it. Nobody else can see those yet. */
  readonly #created: string[] = [];
  /** Records that an inner call changed without a lock, since an unfinished `create` may turn out to have made them. */
  readonly #presumed: [lock: string, record: Target][] = [];
  /** The resources whose `create` is running, once for each. */
  readonly #creating: RecordType[] = [];
  /** The identities of the transitions that have run in it. */
  readonly #writes: string[] = [];

  constructor(call: Call, attempt?: Attempt, followers: readonly Follower[] = []) {
    this.call = call;
    this.attempt = attempt;
    this.followers = followers;
  }

  /** Throws unless the outermost call has the lock of each of these records, or has created the record. */
  requireLocks(records: LockedRecords): void {
    for (const [lock, record] of records) {
      if (this.attempt?.holds(lock) || this.#created.includes(lock)) continue;
      if (!this.#creating.includes(record.type)) throw this.#notHeld(record);
      this.#presumed.push([lock, record]);
    }
  }

  /** Whether a record that an inner call changes was created in this unit. */
  isNew({ principal }: Call, record: Target): boolean {
    const lock = lockName(record, principal);
    return !this.attempt?.holds(lock) || this.#created.includes(lock);
  }

  /** Notes that a write runs, and returns how often the same write has run before in this unit. */
  countRepeats(identity: string): number {
    this.#writes.push(identity);
    return this.#writes.filter((other) => other === identity).length - 1;
  }

  /** Throws if an inner call has failed in a way that `execute` may not recover from. */
  throwIfFailed(): void {
    if (this.failure) throw this.call.trace.blame("execute", this.failure.error);
  }

  /** Notes that a call is about to execute. If it writes a record, this returns a function for what it returned. */
  track(call: Call, before: Loaded | undefined): ((returned: unknown) => void) | undefined {
    const { type, kind, info } = call.operation;
    if (!type || !kind.writes) return undefined;
    const [from, tenantBefore] = [before?.current.state, before?.current.tenant];
    const declaredState = info.to?.[0] ?? from ?? type.lifecycle.definition.initial;
    const listeners = this.followers.map((follower) => follower.track(call, before));
    if (!before) this.#creating.push(type);

    return (returned) => {
      // The write was made, even if what it returned will turn out to be wrong.
      const { state, view, version, tenant = tenantBefore } = fieldsOf(returned) as Partial<Current>;
      const current = { state: typeof state === "string" ? state : declaredState, view, version, tenant };
      const id = before?.id ?? asName(fieldsOf(returned).id);
      if (id === undefined) return;
      if (from === undefined) this.#endCreate(call, { type, id });
      else if (this.attempt) endOtherKeys(call, from, { type, id, current }, this.attempt);
      for (const listener of listeners) listener?.({ type, id, current });
    };
  }

  #endCreate(call: Call, record: Target): void {
    this.#creating.pop();
    // Without a transaction there are no inner writes.
    if (this.attempt?.transaction) this.#created.push(lockName(record, call.principal));
    for (const [lock, other] of this.#presumed) {
      if (this.#created.includes(lock) || this.#creating.includes(other.type)) continue;
      this.failure ??= { error: this.#notHeld(other) };
    }
  }

  #notHeld({ type, id }: Target): TypeError {
    const entry = `{ resource: "${type.name}", id: ${quote(id)} }`;
    return new TypeError(
      `${this.call.operation.info.name} changes a record that it does not hold; return ${entry} from its \`locks\``,
    );
  }
}
