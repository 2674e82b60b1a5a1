// What is known of a call at each point of the pipeline. Each step takes what it needs, and returns what it finds.
import type { Awaitable } from "../../base/awaitable.ts";
import type { AuthInfo, CallOptions } from "../../contract/kit.ts";
import type { CallResult } from "../../contract/wire.ts";
import type { Current, LastError } from "../declare/contexts.ts";
import type { KindName } from "../declare/kinds.ts";
import type { Operation, RecordType } from "../declare/operation.ts";
import type { PreparedSubscriber } from "../declare/subscribers.ts";
import type { Attempt } from "../scope/attempt.ts";
import type { LockQueue } from "../scope/lock-queue.ts";
import type { HistoryStore } from "../storage/history-store.ts";
import type { Scheduler, TakenWakeUp } from "../storage/scheduler.ts";
import type { KitHooks, Step } from "./kit-options.ts";
import type { Trace } from "./trace.ts";

/** The internal state of a kit. */
export interface Runtime {
  readonly hooks: KitHooks;
  readonly operations: ReadonlyMap<string, Operation>;
  /** The resources, by name. */
  readonly types: ReadonlyMap<string, RecordType>;
  /** The links of each capability that has any, by its name. */
  readonly links: ReadonlyMap<string, LinkRules>;
  readonly queue: LockQueue;
  readonly history: HistoryStore;
  readonly scheduler: Scheduler;
  /** The subscribers, by name. */
  readonly subscribers: ReadonlyMap<string, PreparedSubscriber>;
  /** Whether the kit has timers or subscribers, and so needs a worker. */
  readonly needsWorker: boolean;
  /** What the features do in place of the pipeline's usual steps, for calls of their own kinds. */
  readonly kinds: Readonly<Partial<Record<KindName, KindSteps>>>;
  /** Starts the part that each feature of this kit has in a write, just before `execute`. */
  followers: readonly StartFollower[];
  /** The time for `execute` and for timers. A simulation replaces this, and adds a follower. */
  now(): number;
  /** Each worker in this process, as a function that tells it of a timer that is due. */
  readonly workers: Set<() => void>;
  /** Deals with a wake-up, and returns whether a transition ran. If it rejects, the wake-up comes back. */
  wake(wakeUp: TakenWakeUp, waking: Waking): Promise<boolean>;
}

/** A field that holds another record's id, and the capability that follows it. */
export interface Reference {
  field: string;
  follow: Operation;
}

/** The links of one capability's result: to the records that it refers to, and to the lists that refer to it. */
export interface LinkRules {
  outgoing: Reference[];
  incoming: Reference[];
}

/** The steps that a kind of capability has of its own. */
export interface KindSteps {
  /** Takes the call over once its arguments are valid, for a kind that is made of other calls. */
  run?(call: Call): Promise<CallResult>;
  /** Loads the record that is read. */
  load?(call: Call, target: Target): Promise<Loaded>;
  /** Makes the envelope. */
  answer?(call: Call, record: Loaded): Promise<CallResult>;
}

/** Starts a feature's part in one attempt at a write. If it throws, nothing is written. */
export type StartFollower = (call: Call, record: Loaded | undefined, attempt: Attempt) => Awaitable<Follower>;

/** What a feature, such as the history, does about a write and its inner calls. */
export interface Follower {
  /** Where its errors are reported from. */
  readonly step: Step;
  /**
   * Notes that a write is about to execute, which may change `before` in place. The function that it returns is given
   * the record when `execute` has returned, so an inner call's turn comes before that of its outer call.
   */
  track(call: Call, before: Loaded | undefined): ((after: Loaded) => void) | undefined;
  /** Stores all that can commit with the write. A failure here rolls the write back. */
  beforeCommit?(): Promise<void>;
  /** Does the rest. `isCertain` is false if the write's commit got no reply. A failure here is only reported. */
  afterWrite(isCertain: boolean): Awaitable<void>;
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
  /** Whether their hooks run inside a transaction or inside another hook, and so have the database already. */
  readonly isInside: boolean;
  readonly mode: Mode;
}

/** Who makes a call. That decides which steps apply to it. */
export type Mode =
  /** A surface, or `actingAs`. Every step applies. */
  | { readonly name: "direct" }
  /** A bulk call, for one of its records. With `isPinned`, the record must be as the bulk call saw it. */
  | { readonly name: "bulk"; readonly isPinned: boolean }
  /** An `execute`. The call has no key, scope, confirmation or charge of its own. */
  | { readonly name: "inner" }
  /** A timer. The call has no key, policy, confirmation or charge. */
  | { readonly name: "timer"; readonly timer: TimerControl };

/** A timer's part in the call that it makes. */
export interface TimerControl {
  /** For an `otherwise`, the last error of the transition that was given up. */
  readonly error: LastError | undefined;
  readonly tenant: string | undefined;
  /** The time, which a test may set ahead. */
  now(): number;
  /** Whether the transition's time has come for a record that has just been loaded. */
  isDue(record: Loaded): boolean;
  /** Says that the call is about to wait, since another call has locked the record. */
  onBusy(record: Loaded): void;
  /**
   * Runs under the record's lock. Returns undefined unless the transition should run now. It has an
   * `effectKey` only if version 0.2 has made an attempt that is still open.
   */
  begin(call: Call, record: Loaded, attempt: Attempt): Promise<{ effectKey: string | undefined } | undefined>;
}

/** What a worker gives to the work that it has been woken for. */
export interface Waking {
  /** The time, which a test may set ahead. */
  now(): number;
  /** Aborts when the worker stops, and has handed the wake-up back. */
  signal?: AbortSignal;
  /** Frees its place in the worker. It must make no attempt after that. */
  leavePlace?(): void;
  /** Its last two workers died while they were dealing with it. */
  hasDiedTwice?: boolean;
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
}

/** The arguments that belong to the kit, and not to a capability's input. */
export type OwnArguments =
  & Partial<Record<"id" | "if_version" | "idempotency_key" | "confirm_token", string>>
  & { requiresVersion?: true };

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
