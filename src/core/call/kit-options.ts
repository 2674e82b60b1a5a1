import type { Awaitable } from "../../base/awaitable.ts";
import type { Logger } from "./log.ts";
import type { AuthInfo, CapabilityInfo } from "../../contract/kit.ts";
import type { Transaction } from "../storage/transaction.ts";
import type { Action, ErrorCode, OpenSet } from "../../contract/wire.ts";
import type { CallContext } from "../declare/contexts.ts";
import type { Subscriber } from "../declare/subscribers.ts";
import type { HistoryStore } from "../storage/history-store.ts";
import type { Ledger } from "../storage/ledger.ts";
import type { Scheduler } from "../storage/scheduler.ts";

/** A call, as the entitlement sees it. `assert` and `settle` get the same object. */
export interface EntitlementCall<Ctx = unknown, Principal = unknown> extends CallContext<Ctx, Principal> {
  /** Unique to this call. */
  callId: string;
  /** The capability's name. */
  capability: string;
  /** The resource's name, or a stateless capability's own. */
  resource: string;
  /** The record's id, where the call names one. */
  id?: string;
  /** The parsed input. */
  input: unknown;
}

/** What `assert` returns. The `view` of an allowed call becomes the envelope's `entitlement`. */
export type EntitlementDecision =
  | { ok: true; view?: unknown }
  | { ok: false; reason: string; details?: Record<string, unknown>; allowed_next_actions?: Action[] };

/** Hooks for quotas, credits or plans. They decide whether the caller can afford a call, and record what it cost. */
export interface Entitlement<Ctx = unknown, Principal = unknown> {
  /**
   * Allows or refuses a call, after every other check. Reserve the cost here, so that parallel calls cannot
   * overspend.
   */
  assert(call: EntitlementCall<Ctx, Principal>): Awaitable<EntitlementDecision>;
  /** Runs once after each allowed call. `applied` is true if a write was made or may have been, even if the call failed. */
  settle?(call: EntitlementCall<Ctx, Principal>, outcome: { success: boolean; applied: boolean }): unknown;
}

/** What `onCall` is given for each call. */
export interface CallEvent {
  /** Unique to this call. It is the `error_id` of an INTERNAL error. */
  callId: string;
  /** The `callId` of the call that this one is part of: an outer call, or a bulk call. */
  parentId?: string;
  /** The name that was called, even if no capability has it. */
  capability: string;
  /** The resource's name, once the capability is found. */
  resource?: string;
  /** The record's id, where there is one. */
  id?: string;
  /** Where the call came from. */
  surface: string;
  /** How it ended. */
  outcome: "ok" | "error";
  /** The error's code. */
  code?: ErrorCode;
  /** How long it took, in milliseconds. */
  durationMs: number;
  /** The caller, as `callerId` names them. */
  caller?: string;
  /** Whether the result was the stored result of an earlier call with the same idempotency key. */
  replayed: boolean;
  /** The W3C trace context that the call came with. */
  traceparent?: string;
}

/** The part of a call in which something was thrown. */
export type Step = OpenSet<
  | "principal"
  | "visible"
  | "input"
  | "ledger"
  | "load"
  | "locks"
  | "check"
  | "guard"
  | "assert"
  | "transaction"
  | "execute"
  | "commit"
  | "history"
  | "timer"
  | "subscriber"
  | "result"
  | "actions"
  | "settle"
  | "describe"
  | "log"
  | "onCall"
>;

/** Where `onError`'s error was thrown. */
export interface ErrorSite {
  /** The part of the call. */
  step: Step;
  /** The name that was called. */
  capability?: string;
  /** The id that the caller sees as `details.error_id`. */
  errorId: string;
  /** The name of the subscriber whose delivery failed. */
  subscriber?: string;
  /** The record of a timer or an event. `attemptsLeft` is set once the work has been attempted. */
  timer?: { resource: string; id: string; tenant?: string; attemptsLeft?: number };
}

/** The record that a timer has fired for. */
export interface SystemCall<Ctx = unknown> {
  /** The resource's name. */
  resource: string;
  /** The record's id. */
  id: string;
  /** The record's `tenant`, or else that of the caller whose write set the timer. */
  tenant: string | undefined;
  /** The kit's `ctx`. */
  ctx: Ctx;
}

/** The options of `createKit` that apply to every capability. */
export interface KitHooks<Ctx = unknown, Principal = unknown> {
  /** Your own dependencies, such as a database. Every `load` and `execute` is given them. */
  ctx: Ctx;
  /** Finds the user who is calling. If it returns null or undefined, or throws, the call fails with UNAUTHENTICATED. */
  principal: (auth: AuthInfo | undefined) => Awaitable<Principal | null | undefined>;
  /** Quotas, credits or plans. */
  entitlement?: Entitlement<NoInfer<Ctx>, NoInfer<Principal>>;
  /** Whether this caller may see a capability. A hidden capability is left out of lists, and calls to it fail. */
  visible?(capability: CapabilityInfo, principal: NoInfer<Principal>): boolean;
  /** Where locks and idempotency keys are kept. The default is in memory, for one process. */
  ledger?: Ledger;
  /** Runs each write in a database transaction. See `postgresStores` and `sqliteStores` in `/sql`. */
  transaction?: Transaction<NoInfer<Ctx>, NoInfer<Principal>>;
  /** Where history entries are stored. The default is in memory, for one process. */
  history?: HistoryStore;
  /** Where timers and events are stored. The default is in memory, for one process. */
  scheduler?: Scheduler;
  /** Returns the principal who runs the transitions that are `due`. That principal must be able to load the record. */
  system?(record: SystemCall<NoInfer<Ctx>>): Awaitable<NoInfer<Principal> | null | undefined>;
  /** Code that is told of each committed write, by names that you choose. Stored events go by those names. */
  subscribers?: Record<string, Subscriber<NoInfer<Ctx>>>;
  /** Whether a caller is an operator. Setting this adds the resource `failure`, for those callers alone. */
  operator?(principal: NoInfer<Principal>): boolean;
  /** A caller's tenant. Their idempotency keys belong to it, and so do their timers, unless the record names its own. */
  tenant?(principal: NoInfer<Principal>): string | null | undefined;
  /** How many milliseconds a write waits for its record's lock or its idempotency key. The default is 10,000. */
  lockTimeoutMs?: number;
  /** How many milliseconds an idempotency key is kept. The default is 24 hours. */
  keyTtlMs?: number;
  /**
   * Returns a name for the caller that is unique across tenants. The default is the principal's `id`, or the
   * principal if it is a string, within its `tenant`.
   */
  callerId?(principal: NoInfer<Principal>): string;
  /** False validates JSON arguments exactly as they were sent, for every capability that does not say otherwise. */
  repair?: boolean;
  /**
   * How large a result for a model may be. A longer text is cut at this many characters, and a page of a list whose JSON
   * has more bytes is split. The default is 10,000.
   */
  textBudget?: number;
  /** Where `execute`'s `log` writes, such as a pino logger. The default writes JSON lines to stderr. */
  logger?: Logger;
  /** Is called after every call has ended. It is never awaited. */
  onCall?(event: CallEvent): unknown;
  /** Is called with every error that is hidden from the caller. The default writes to stderr. */
  onError?(error: unknown, where: ErrorSite): unknown;
}
