// What an author's hooks are given.
import type { At } from "../../contract/kit.ts";
import type { CallResult, ErrorCode, Progress } from "../../contract/wire.ts";

/** What every hook is given. */
export interface CallContext<Ctx, Principal> {
  /** The kit's `ctx`. */
  ctx: Ctx;
  /** The caller. */
  principal: Principal;
}

/** A declared resource or capability, ready for `createKit`. */
export interface Definition<Ctx = never, Principal = never, Api = unknown> {
  /** The declared name. */
  readonly name: string;
  /** Carries the types to `createKit`. It has no value. */
  readonly "~types"?: { needs: (context: CallContext<Ctx, Principal>) => void; api: Api };
}

/** The severity of a log line. */
export type LogLevel = "debug" | "info" | "warn" | "error";

/** Writes a line to the kit's `logger`, with the call's id and capability. It never throws. */
export type Log = Record<LogLevel, (message: string, fields?: object) => void>;

/** What `execute` is given. */
export interface ExecuteContext<Ctx, Principal, Chunk = unknown> extends CallContext<Ctx, Principal> {
  /** Aborts when the caller gives up, when the record's lock is lost, or when a timer's attempt is out of time. */
  readonly signal: AbortSignal;
  /**
   * The idempotency key to send to an outside service, such as a bank. It stays the same until this write commits,
   * and is never given out again after that.
   */
  readonly effectKey: string;
  /**
   * Says that the service has done nothing under `effectKey`, in this attempt or an earlier one, as after a decline.
   * The next attempt gets a new key, even if this one throws. Never call it after a timeout.
   */
  readonly renewEffectKey: () => void;
  /** When this `execute` began. `runTimers` moves it ahead, so work out a later `due` from this. */
  readonly now: Date;
  /** The name of the capability that is running. */
  readonly capability: string;
  /** Unique to this call. It is the `callId` in `onCall`. */
  readonly callId: string;
  /** Where the call came from, such as `mcp` or `http`. */
  readonly surface: string;
  /** The call's idempotency key, if it has one. */
  readonly idempotencyKey: string | undefined;
  /** Runs another capability as part of this one, in the same transaction. */
  readonly call: InnerCall<Principal>;
  /** Writes to the kit's `logger`, with this call's id and capability. No caller sees it. */
  readonly log: Log;
  /** Reports progress to the caller. Await it, so that reports cannot pile up for a slow listener. */
  progress(report: Progress<Chunk>): Promise<void>;
}

/** What the `execute` of a transition or query is given. */
export interface RecordContext<Ctx, Principal, View, State, Chunk = unknown>
  extends ExecuteContext<Ctx, Principal, Chunk>, RecordCallContext<Ctx, Principal, View, State> {
  /** If a timer runs this as the `otherwise` of another transition: how that one last failed. */
  readonly error?: LastError;
}

/** How an attempt failed. A thrown error shows only its `error_id`, under which `onError` was given it. */
export interface LastError {
  /** The error's code. */
  code: ErrorCode;
  /** Its message. */
  message: string;
  /** The id of an INTERNAL error. */
  error_id?: string;
}

/** A record, as `load` and `execute` return it. */
export interface Current<View = unknown, State = string> {
  /** Its state. */
  state: State;
  /** Its data. The resource's `view` schema parses this before a caller sees it. */
  view: View;
  /** A value that changes with each write, such as a counter. */
  version?: string | number;
  /** The tenant that it belongs to, for its timers. The default is that of the caller who writes it. */
  tenant?: string | null;
}

/** What the `guard` and `locks` of a transition or query are given. */
export interface RecordCallContext<Ctx, Principal, View, State> extends CallContext<Ctx, Principal> {
  /** The record's id. */
  id: string;
  /** The record, as `load` returned it. */
  current: Current<View, State>;
}

/** Runs another capability as part of this one. It returns the envelope of that call, or throws its `ChatKitError`. */
export interface InnerCall<Principal> {
  /** Calls one of a resource's capabilities by its local name, such as `credit`. */
  <Api, Local extends LocalNameOf<Api>>(
    resource: Definition<never, never, Api>,
    name: Local,
    args: At<CallOf<Api, Local>, "args">,
    options?: InnerCallOptions<Principal>,
  ): Promise<At<CallOf<Api, Local>, "result">>;
  /**
   * Calls any capability by its full name, such as `order_credit`. It is untyped, so two resources may call
   * each other.
   */
  (name: string, args?: unknown, options?: InnerCallOptions<Principal>): Promise<CallResult>;
}

/** The options of an inner call. */
export interface InnerCallOptions<Principal> {
  /** The principal who makes the call. The default is the outer call's. With null, the call fails with NOT_FOUND. */
  as?: Principal | null;
}

/** A resource's name, from the names of its calls: they all begin with it, and one ends in `_get`. */
export type ResourceNameOf<Api, Key = keyof Api> = Key extends `${infer Name}_get`
  ? keyof Api extends `${Name}_${string}` ? Name : never
  : never;

/** The names of a resource's calls, without the resource's own. */
export type LocalNameOf<Api, Key = keyof Api> = string extends Key ? string
  : Key extends `${ResourceNameOf<Api>}_${infer Local}` ? Local
  : never;

/** One of a resource's calls, by its local name. */
export type CallOf<Api, Local extends string> = string extends keyof Api ? Api[keyof Api]
  : At<Api, `${ResourceNameOf<Api>}_${Local}`>;
