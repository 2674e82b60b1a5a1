import { asSentence } from "../base/text.ts";
import type { JsonSchema } from "../schema/json-schema.ts";
import type { CallResult, Intent, OpenSet, Progress } from "./wire.ts";

/** The caller's credentials, as the server received them. It is a subset of the MCP SDK's `AuthInfo`. */
export interface AuthInfo {
  /** The bearer token. */
  token?: string;
  /** The OAuth client that holds the token. */
  clientId?: string;
  /** The scopes that were granted. */
  scopes?: string[];
  /** The resource that the token is for. */
  resource?: URL;
  /** Anything else, such as a token's claims. */
  extra?: Record<string, unknown>;
}

/** The options of one call. */
export interface CallOptions {
  /** Ends the call if `execute` has not begun, and otherwise aborts the `signal` that `execute` was given. */
  signal?: AbortSignal;
  /** A repeat of this write with the same key returns the first result, and does not run again. */
  idempotencyKey?: string;
  /** Is called with each progress report. `execute` waits for a promise that it returns. */
  onProgress?(progress: Progress): unknown;
  /** Where the call came from, for `onCall`. */
  surface?: OpenSet<"direct" | "mcp" | "http" | "agent" | "cli" | "trpc" | "timer">;
  /** The W3C trace context, for `onCall`. */
  traceparent?: string;
  /**
   * Is given work that continues after the call returns, such as retries to the ledger. Wait for it before
   * you exit.
   */
  waitUntil?(work: Promise<unknown>): void;
  /** Abort this when the server is stopping. A call that is waiting for a record to change then returns at once. */
  closing?: AbortSignal;
}

/** What a schema can't say about a field. */
export interface FieldHint {
  /** The name of the resource whose id it holds. The envelope then links to that record. */
  references?: string;
  /** How it is shown and typed: as `money`, or as `text` of several lines. */
  as?: "money" | "text";
  /** The currency of money: a code such as `USD`, or the field that holds one. */
  currency?: string | { field: string };
  /** Whether money is in the currency's smallest unit, such as cents. */
  minor?: boolean;
  /** It changes by itself, as a countdown does, so a confirmation does not depend on it. */
  volatile?: boolean;
}

/** Hints by the name of a field. A dotted name, such as `lines.price`, reaches inside objects and lists. */
export type FieldHints = Record<string, FieldHint>;

/** Hints for MCP clients, as MCP defines them. */
export interface Annotations {
  /** It changes nothing. */
  readOnlyHint?: boolean;
  /** It may destroy something, or do what can't be undone. */
  destructiveHint?: boolean;
  /** Repeating it has no further effect. */
  idempotentHint?: boolean;
  /** It reaches outside the product. */
  openWorldHint?: boolean;
}

/** A capability's own method and path under the HTTP base. */
export interface Route {
  /** The HTTP method. GET is for reads alone. */
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** A path such as `/expenses/:id`, whose parameters are arguments. */
  path: string;
}

/** The description of a capability, as plain JSON. It is an entry of the manifest, and all that a surface needs. */
export interface CapabilityInfo {
  /** The name to call. */
  name: string;
  /** A short label. */
  title: string;
  /** What it does. It is the title where none was declared. */
  description: string;
  /** The resource's name, or a stateless capability's own. */
  resource: string;
  /** What sort of capability it is. */
  kind?: OpenSet<
    "get" | "list" | "create" | "transition" | "query" | "stateless" | "bulk" | "history" | "wait"
  >;
  /** The arguments, in a form that clients and model providers accept. */
  input_schema: JsonSchema;
  /** The envelope of a success. */
  output_schema: JsonSchema;
  /** The `data` in its reports of progress, where it declares a `chunk`. */
  chunk_schema?: JsonSchema;
  /** Whether it changes nothing. */
  read_only?: boolean;
  /** The states that a transition runs from. */
  from?: string[];
  /** The states that a transition may end in. */
  to?: string[];
  /** Whether the record is gone afterwards. */
  removes?: boolean;
  /** On a `get`: every state of its resource. */
  states?: string[];
  /** On a `get`: the states that a record leaves by itself, and the capability that cancels that work. */
  working?: { states: string[]; cancel?: string };
  /** Hints about the fields of its view and its input. */
  fields?: FieldHints;
  /** False where arguments are validated exactly as sent, so a surface that carries text must convert it. */
  repair?: boolean;
  /** The fields that a command line takes as plain words, in this order, after the record's id. */
  positional?: string[];
  /** The field that names one of its resource's records. */
  heading?: string;
  /** The fields that a list of its resource shows. */
  columns?: string[];
  /** Whether its form starts from the view's fields of the same names. */
  prefill?: boolean;
  /** Whether it asks for confirmation. */
  confirms?: boolean;
  /** How its action is presented. */
  intent?: Intent;
  /** The card that draws its results. */
  ui?: { resource_uri: string };
  /** Hints for MCP clients. */
  annotations?: Annotations;
  /** The author's labels. */
  tags?: string[];
  /** Sample arguments. */
  examples?: Record<string, unknown>[];
  /** The OAuth scopes that a caller needs, all of them. */
  scopes?: string[];
  /** The author's own JSON. */
  meta?: Record<string, unknown>;
  /** Its own HTTP route. */
  route?: Route;
  /** Whether it advertises, or requires, an idempotency key. */
  idempotency_key?: OpenSet<"optional" | "required">;
  /** The grouped tool that a stateless capability belongs to. */
  group?: string;
  /** Whether a grouped tool passes `action` on to its schema. */
  parse_input_with_action?: boolean;
}

/**
 * The interface that every surface serves. Its members do not use `this`, so you can wrap a kit as `{ ...kit,
 * call }`.
 */
export interface Kit {
  /** Every capability. */
  list(): CapabilityInfo[];
  /** The capabilities that this caller may see. */
  listFor(auth: AuthInfo | undefined): Promise<CapabilityInfo[]>;
  /** One capability, by name. */
  get(name: string): CapabilityInfo | undefined;
  /** Runs a capability. Rejects only with a `ChatKitError`. */
  call(name: string, args?: unknown, auth?: AuthInfo, options?: CallOptions): Promise<CallResult>;
  /** The text that a model reads for a result. */
  describe(name: string, result: CallResult): string;
}

/** One field of a type, or `never` where it has none. */
export type At<T, Key> = T[Key & keyof T];

/** The calls of a declaration whose names and inputs were not inferred. */
export type UntypedApi = Record<string, { args: unknown; result: CallResult }>;

/** What marks a call as `internal`. */
export type Internal = { internal: true };

/** The names of the `internal` calls. */
export type InternalNameOf<Api> = keyof {
  [Name in keyof Api as keyof Internal extends keyof Api[Name] ? Name : never]: Name;
};

/**
 * The calls that `kit.call` takes: all but the `internal` ones. Beside untyped calls every name fits, so there an
 * internal call gets an argument that nobody has.
 */
export type ServedApi<Api> = [InternalNameOf<Api>] extends [never] ? Api
  : string extends keyof Api
    ? Api & Record<InternalNameOf<Api>, { args: { "is internal, so use actingAs": never } }>
  : Omit<Api, InternalNameOf<Api>>;

/** A kit whose `call` knows each capability's arguments and result. */
export interface TypedKit<Api> extends Omit<Kit, "call"> {
  /** Carries the types to `connectKit<typeof kit>` and `actingAs`. It has no value. */
  readonly "~api"?: Api;
  /** Runs a capability. Rejects only with a `ChatKitError`. */
  call<Name extends keyof ServedApi<Api> & string>(
    name: Name,
    args: At<ServedApi<Api>[Name], "args">,
    auth?: AuthInfo,
    options?: CallOptions,
  ): Promise<At<ServedApi<Api>[Name], "result">>;
  /** Runs a capability that needs no arguments, or that is only named at run time, such as an action's. */
  // A known name fits here too. Otherwise the compiler would blame the name for a wrong argument.
  call<Name extends string>(
    name: string extends Name ? Name : keyof ServedApi<Api> & string,
    ...rest: CallParameters<string extends Name ? unknown : At<At<ServedApi<Api>, Name>, "args">>
  ): Promise<string extends Name ? CallResult : At<At<ServedApi<Api>, Name>, "result">>;
}

/** What follows the name in a call. Arguments may be left out where none is required. */
export type CallParameters<Args> = Record<never, never> extends Args
  ? [args?: Args, auth?: AuthInfo, options?: CallOptions]
  : [args: Args, auth?: AuthInfo, options?: CallOptions];

/** The arguments that belong to the kit, not to a capability's input. */
export const KIT_ARGUMENTS: readonly string[] = ["if_version", "idempotency_key", "confirm_token"];

/**
 * The argument for an idempotency key that a card or an agent adds automatically. The kit uses it only if it
 * can store it.
 */
export const AUTO_KEY = "kit_auto_key";

/**
 * The argument that makes `if_version` refuse a record with no version, as `If-Match` must. By itself `if_version`
 * lets such a record through, since models fill in optional arguments.
 */
export const REQUIRE_VERSION = "kit_require_version";

/** The `confirm_token` that gets a write's question, and never runs it. */
export const ASK_TOKEN = "ask";

/** Whether a `confirm_token` is `ASK_TOKEN`. Taking "Ask" for another token would run the write. */
export function isAsk(token: unknown): boolean {
  return typeof token === "string" && token.trim().toLowerCase() === ASK_TOKEN;
}

/** How many records one bulk call takes. */
export const MAX_BULK = 100;

/** A W3C trace context. Any other `traceparent` is dropped. */
export const TRACEPARENT = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/;

/** Whether a value is one OAuth scope, which can then stand in a header as it is. */
export function isScope(value: unknown): value is string {
  return typeof value === "string" && /^[!#-[\]-~]+$/.test(value);
}

/** The part of a capability's name that follows its resource's or group's: `pay` of `expense_pay`. */
export function localName({ name, resource, group = resource }: CapabilityInfo): string {
  return name.startsWith(`${group}_`) ? name.slice(group.length + 1) : name;
}

/** A capability's description for a model, which also says what states a transition runs from. */
export function descriptionOf({ description, from }: CapabilityInfo): string {
  return from ? `${asSentence(description)} Only when ${from.join(" or ")}.` : description;
}
