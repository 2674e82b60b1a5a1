// What is known of a call at each point of the pipeline. Each step takes what it needs, and returns what it finds.
import type { AuthInfo, CallOptions } from "../../contract/kit.ts";
import type { Transaction } from "../storage/transaction.ts";
import type { Current } from "../declare/contexts.ts";
import type { Operation, RecordType, TimedTransition } from "../declare/operation.ts";
import type { ChatKitError } from "../../contract/error.ts";
import type { HistoryStore } from "../storage/history-store.ts";
import type { KitHooks } from "./kit-options.ts";
import type { LedgerQueue } from "../scope/ledger-queue.ts";
import type { LinkRules } from "../results/links.ts";
import type { KeyEntry } from "../pipeline/idempotency.ts";
import type { FollowUp } from "../pipeline/follow-up.ts";
import type { Scheduler } from "../storage/scheduler.ts";
import type { Waiters } from "../features/waiting/waiters.ts";
import type { Holds } from "./holds.ts";
import type { Trace } from "./trace.ts";
import type { UnitOfWork } from "./unit-of-work.ts";

/** The internal state of a kit. */
export interface Runtime {
  readonly hooks: KitHooks;
  readonly operations: ReadonlyMap<string, Operation>;
  /** The resources, by name. */
  readonly types: ReadonlyMap<string, RecordType>;
  /** The links of each capability that has any, by its name. */
  readonly links: ReadonlyMap<string, LinkRules>;
  readonly queue: LedgerQueue;
  /** Whether any resource has a history, timers or waiters. */
  readonly followsWrites: boolean;
  readonly history: HistoryStore;
  readonly scheduler: Scheduler;
  readonly waiters: Waiters;
  /** Each worker in this process, as a function that tells it of a timer that is due. */
  readonly workers: Set<() => void>;
}

/** Someone who has signed in to a kit. */
export interface Caller {
  readonly runtime: Runtime;
  readonly trace: Trace;
  readonly principal: unknown;
  readonly auth: AuthInfo | undefined;
  /** Whether the server's own code chose the principal. If so, neither scopes nor `visible` apply. */
  readonly isTrusted: boolean;
  /** The `ctx` for their hooks: the kit's own, or that of the transaction that they are in. */
  readonly ctx: unknown;
  /** The work that they are part of, inside a transaction or an inner call. */
  readonly unit: UnitOfWork | undefined;
}

/** A call whose arguments are valid. */
export interface Call extends Caller {
  readonly operation: Operation;
  readonly options: CallOptions;
  /** The record that the call names, with its id as it was sent. */
  readonly target: Target | undefined;
  /** What `execute` is given. */
  readonly input: unknown;
  /** The input as it was sent, after repair. Digests and repeats of the call are made of this. */
  readonly args: Record<string, unknown>;
  /** The paths of the undeclared arguments that were dropped. */
  readonly ignored: string[];
  /** The kit's own arguments that were sent, as text. */
  readonly own: OwnArguments;
  /** A write's idempotency key, from wherever it came. */
  readonly key: IdempotencyKey | undefined;
  /** Set when a timer makes the call. */
  readonly timer?: TimerControl;
}

/** A timer's part in the call that it makes. Both methods run under the record's lock. */
export interface TimerControl {
  readonly move: TimedTransition;
  /** When the transition was due, once `begin` has returned. */
  readonly due: number;
  readonly tenant: string | undefined;
  /** The time, which a test may set ahead. */
  now(): number;
  /** Throws unless the transition should run now. Returns the effect key of a transition that can repeat. */
  begin(call: Call, record: Loaded): Promise<string | undefined>;
  /** Counts a failure. Never rejects. */
  end(call: Call, write: Write, refusal: ChatKitError | undefined): Promise<void>;
}

/** The arguments that belong to the kit, and not to a capability's input. */
export type OwnArguments = Partial<Record<"id" | "if_version" | "idempotency_key" | "confirm_token", string>>;

/** An idempotency key. */
export interface IdempotencyKey {
  readonly value: string;
  /** Whether a card or an agent added it automatically. */
  readonly isAuto: boolean;
}

/** A record that may or may not exist. */
export interface Target {
  readonly type: RecordType;
  readonly id: string;
}

/** A record that was loaded. Its id is spelt as the store spells it. */
export interface Loaded extends Target {
  readonly current: Current;
}

/** What a write has taken and done so far, which the end of the pipeline gives back or stores. */
export interface Write {
  readonly holds: Holds;
  readonly key: KeyEntry | undefined;
  /** The name of a lock that may be taken together with the key. */
  readonly firstLock: string | undefined;
  readonly transaction: Transaction | undefined;
  readonly followUp: FollowUp | undefined;
  applied: Applied | undefined;
}

/** A write that was made, or may have been. Whatever fails afterwards, it must not run again. */
export interface Applied {
  readonly outcome: "applied" | "unknown";
  /** Whether its transaction had the key's answer in it. */
  readonly isStored?: boolean;
  /** The id of the record that it changed or made. */
  readonly id: string | undefined;
}
