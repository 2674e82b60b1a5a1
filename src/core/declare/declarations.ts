// The types that an author writes against. `operation.ts` is the same without the type parameters.
import type { Awaitable } from "../../base/awaitable.ts";
import type { JsonOf } from "../../base/json.ts";
import type { InputOf, OutputOf, Schema } from "../../schema/standard-schema.ts";
import type { Annotations, At, FieldHints, Route } from "../../contract/kit.ts";
import type { Action, Intent } from "../../contract/wire.ts";
import type {
  CallContext,
  Current,
  Definition,
  ExecuteContext,
  RecordCallContext,
  RecordContext,
} from "./contexts.ts";
import type { Lifecycle, OneOrMany } from "./lifecycle.ts";

/** A file that `execute` returns. */
export interface AttachmentInput {
  /** The content. Text is sent as UTF-8. */
  data: Uint8Array | ArrayBuffer | Blob | string;
  /** The media type, such as `text/csv`. */
  mimeType: string;
  /** A file name. */
  name?: string;
  /** What it holds. */
  description?: string;
}

/** What any result but a list's may add. */
export interface Attaching {
  /** Files for the caller. */
  attachments?: readonly AttachmentInput[];
}

/** What any capability may declare. */
export interface CommonDeclaration {
  /** A short label, as for a button. */
  title: string;
  /** What it does and when to use it, for a model. */
  description?: string;
  /** Your own labels. */
  tags?: readonly string[];
  /** Hints for MCP clients. They override the hints that the kit derives. */
  annotations?: Annotations;
  /** Sample arguments, for help. */
  examples?: readonly Record<string, unknown>[];
  /** The OAuth scopes that a caller needs, all of them. */
  scopes?: readonly string[];
  /** Your own JSON, which reaches the manifest. */
  meta?: Record<string, unknown>;
  /** An HTTP method and path of its own. */
  route?: Route;
  /** Lets the input declare a field named `action`. A grouped tool then passes its `action` argument to the schema. */
  parseInputWithAction?: boolean;
}

/** What a write may declare. */
export interface WriteDeclaration {
  /** Adds the `idempotency_key` argument to its schema. With `"required"`, a call without a key is refused. */
  idempotencyKey?: "optional" | "required";
  /** Hides it from every surface. Only `actingAs`, an inner `call` and a timer can run it. */
  internal?: boolean;
  /** False leaves it outside the kit's `transaction`, as for a write that mostly waits on another service. */
  transaction?: boolean;
}

/** What `guard` returns. Only `true` allows the call. */
export type GuardVerdict = boolean | { reason: string; allowed_next_actions?: readonly Action[] };

/** A record that a write will change, beside its own. */
export interface OtherRecord<Principal> {
  /**
   * Its resource's definition, or its name. The compiler can't check a name, but only a name lets a resource lock its
   * own records, or two resources lock each other's.
   */
  resource: string | Definition & { readonly lifecycle: Lifecycle };
  /** Its id. */
  id: string;
  /** The principal who loads it. The default is the caller. With null, the call fails with NOT_FOUND. */
  as?: Principal | null;
}

/** The `guard` of a declaration. */
export interface WithGuard<Input, Context> {
  /** Whether this input is allowed now. It runs under the lock, before the person is asked. */
  guard?: (input: Parsed<Input>, context: Context) => Awaitable<GuardVerdict>;
}

/** The `locks` of a declaration. */
export interface WithLocks<Input, Context, Principal> {
  /** Names the other records that it, or its inner calls, will change. The kit locks them with its own. */
  locks?: (input: Parsed<Input>, context: Context) => Awaitable<readonly OtherRecord<Principal>[]>;
}

/** A question for the person, or a function that returns one. If it returns false, the call needs no confirmation. */
export type Confirm<Args extends unknown[]> = string | ((...args: Args) => Awaitable<string | false>);

/** What `execute` is given for a declared `input`, or for none. `never` takes any annotation. */
export type Parsed<Input> = "~annotated" extends keyof Input ? never
  : Input extends Schema ? OutputOf<Input>
  : Record<never, never>;

/** A read of one record, beside `get`. */
export interface QueryDeclaration<
  Ctx,
  Principal,
  View,
  State,
  Input,
  Result = { view: View },
  Chunk = unknown,
> extends CommonDeclaration, WithGuard<Input, RecordCallContext<Ctx, Principal, View, State>> {
  /** How its action is presented. */
  intent?: Intent;
  /** Whether the record allows it now. Return `{ reason }` to refuse with a message. */
  when?(current: Current<View, State>): boolean | { reason: string };
  /** Does the work. */
  execute: (
    input: Parsed<Input>,
    context: RecordContext<Ctx, Principal, View, State, Chunk>,
  ) => Awaitable<Result & Attaching>;
}

/** A write that changes one record. */
export interface TransitionDeclaration<
  Ctx,
  Principal,
  View,
  From,
  To,
  Input,
  Result = Current<View, To>,
  Chunk = unknown,
> extends
  QueryDeclaration<Ctx, Principal, View, From, Input, Result, Chunk>,
  WriteDeclaration,
  WithLocks<Input, RecordCallContext<Ctx, Principal, View, From>, Principal> {
  /** A question to confirm before it runs. Only a person can answer it. */
  confirm?: Confirm<[input: Parsed<Input>, current: Current<View, From>]>;
  /** Whether the record is gone afterwards. `execute` returns its last view, and needs no state or version. */
  removes?: boolean;
  /** Whether its effect outside depends on who calls it, as a purchase's does. Each caller then has their own `effectKey`. */
  perCaller?: boolean;
  /** Whether its form starts from the view's fields of the same names. The default is true for `edit` and `update`. */
  prefill?: boolean;
  /** One line for the record's history. It is given the record as it was before. */
  summary?: (input: Parsed<Input>, current: Current<View, From>) => string | undefined;
  /**
   * The time at which a timer runs this transition, or null for never. `"now"` runs it as soon as the record
   * is in `from`.
   */
  due?: "now" | ((current: Current<View, From>) => Date | string | number | null | undefined);
  /** Adds `<capability>_many`, which takes `ids`. Its `confirm` replaces the questions of the single records. */
  bulk?: boolean | {
    confirm?: Confirm<
      [input: Parsed<Input> & { ids: string[] }, records: (Current<View, From> & { id: string })[]]
    >;
  };
}

/** How a timed transition is retried. */
export interface Retry<Transition = string> {
  /** How many times it is tried, the first time included. The default is 25, or 5 with an `otherwise`. */
  attempts?: number;
  /**
   * The milliseconds before the second attempt. Each later delay is twice as long, up to an hour. The default
   * is 1,000.
   */
  delayMs?: number;
  /** The milliseconds after which an attempt's `signal` aborts. The default is five minutes. */
  timeoutMs?: number;
  /** The transition to run when every attempt has failed. */
  otherwise?: Transition;
}

/** Who may read a record's history, beyond being able to load it, and what they see. */
export interface HistoryAccess<Principal, View, State> {
  /** Whether this caller may read it. Only `true` allows. */
  when?(current: Current<View, State>, principal: Principal): boolean | { reason: string };
  /** The OAuth scopes that a reader needs, beside those of `get`. */
  scopes?: readonly string[];
  /** Shows each entry's `caller` and `client_id`. */
  callers?: boolean;
}

/** What a transition that removes its record returns. */
export interface Removed<View, State> extends Partial<Current<View, State>> {
  /** The record as it last was. */
  view: View;
}

/** A transition, which returns less if it removes its record. */
export type Transition<Ctx, Principal, View, From, To, Input, Chunk = unknown> =
  | TransitionDeclaration<Ctx, Principal, View, From, To, Input, Removed<View, To>, Chunk> & { removes: true }
  // TypeScript 5.9 explains a mistake by the last alternative, so the usual one is last.
  | TransitionDeclaration<Ctx, Principal, View, From, To, Input, Current<View, To>, Chunk>;

/** A write that creates a record. */
export interface CreateDeclaration<Ctx, Principal, View, State, Input, Chunk = unknown, Returned = State>
  extends
    CommonDeclaration,
    WriteDeclaration,
    WithGuard<Input, CallContext<Ctx, Principal>>,
    WithLocks<Input, CallContext<Ctx, Principal>, Principal> {
  /** How its action is presented. */
  intent?: Intent;
  /** Whether this caller may create one. `{ reason }` says why not. */
  when?(principal: Principal): boolean | { reason: string };
  /** A question to confirm before it runs. Only a person can answer it. */
  confirm?: Confirm<[input: Parsed<Input>]>;
  /** One line for the record's history. It is given the new record. */
  summary?: (input: Parsed<Input>, current: Current<View, State>) => string | undefined;
  /** Creates the record. */
  execute: (
    input: Parsed<Input>,
    context: ExecuteContext<Ctx, Principal, Chunk>,
  ) => Awaitable<Current<View, Returned> & { id: string } & Attaching>;
}

/** A read of a page of records. An input field named `cursor` gets `next_cursor` back. */
export interface ListDeclaration<Ctx, Principal, View, State, Input, Chunk = unknown>
  extends CommonDeclaration, WithGuard<Input, CallContext<Ctx, Principal>> {
  /** Reads the page. */
  execute: (
    input: Parsed<Input>,
    context: ExecuteContext<Ctx, Principal, Chunk>,
  ) => Awaitable<
    { items: readonly (Current<View, State> & { id: string })[]; next_cursor?: string | null; total?: number }
  >;
}

/** The `input` of a declaration: a schema of an object. */
export interface WithInput<Input> {
  /** The schema of its arguments, which is an object. */
  input?: Input;
  /** False validates JSON arguments exactly as they were sent. The default is the kit's `repair`. */
  repair?: boolean;
  /** The fields that a command line takes as plain words, in this order, after the record's id. */
  positional?: readonly string[];
}

/** The `chunk` of a declaration. */
export interface WithChunk<Chunk> {
  /** The schema of the `data` that `progress` sends. Fields that it does not declare are removed. */
  chunk?: Chunk;
}

/** What `progress` takes as `data`, for a declared `chunk` or for none. */
export type ChunkOf<Chunk> = NoInfer<QueryView<unknown, Chunk>>;

/** What `load` and `execute` return as a view: the schema's input where that is known, or else its output. */
export type Stored<View, ViewSchema> = unknown extends InputOf<ViewSchema> ? View : InputOf<ViewSchema>;

/** An `idScope` function. It is a method, so that its parameter is compared as those of the other hooks are. */
export interface IdScope<Principal> {
  /** Returns the caller's tenant. */
  of(principal: Principal): string;
}

/** The parts of a resource that no type is inferred from. */
export interface ResourceHooks<Ctx, Principal, Held, View, State, Transition = string, Returned = State> {
  /** What one of these records is, for a model. */
  description?: string;
  /** The title, scopes or route of `<name>_get`. */
  get?: Partial<CommonDeclaration>;
  /**
   * Reads a record. Return null if this caller may not see it. Return its `id` too if the store accepts
   * several spellings of an id.
   */
  load(
    id: string,
    context: CallContext<Ctx, Principal>,
  ): Awaitable<Current<Held, Returned> & { id?: string } | null | undefined>;
  /**
   * The caller's tenant, if ids are unique only within a tenant. It must be the same for everyone who can load a
   * record. `"global"` says that ids are unique across tenants. In a kit with tenants, each resource must say which.
   */
  idScope?: "global" | IdScope<Principal>["of"];
  /** Whether this caller may run a transition. Only `true` allows it. Return `{ reason }` to refuse with a message. */
  policy?(
    transition: { name: Transition; to: OneOrMany<State> },
    current: Current<Held, State>,
    principal: Principal,
  ): boolean | { reason: string };
  /** The text for a model, from the envelope's `data`. */
  describe?(data: JsonOf<View>, state: State): string;
  /** What the schemas can't say about the view's fields, and about any input's fields of the same names. */
  fields?: FieldHints;
  /** The field of the view that names a record, such as its title. */
  heading?: string;
  /** The fields of the view that a list shows. */
  columns?: readonly string[];
  /** Records each write, and adds the read `<name>_history`. */
  history?: boolean | HistoryAccess<Principal, Held, State>;
  /** The states that a record leaves by itself, and the transition that cancels that. It adds `<name>_wait`. */
  working?: { states: readonly State[]; cancel?: Transition };
  /** Adds `<name>_wait` to a resource that has no working states, so that callers can follow its changes. */
  live?: boolean;
  /**
   * The old names of states and transitions, each with its new one. Keep an entry for good, since timers and keys stay
   * under the first name. If a transition has had several names, list the oldest first.
   */
  renamed?: { states?: Record<string, State>; transitions?: Record<string, Transition> };
  /** A `ui://` card for each local capability name. The others fall back to `get`'s. */
  ui?: Record<string, string>;
}

/** Where a transition starts and ends. */
export interface Ends<State> {
  /** The states that it may start from. */
  from: OneOrMany<State>;
  /** The states that it may end in. Without `to`, the record keeps its state. */
  to?: OneOrMany<State>;
}

/** The states that a transition may end in: its `to`, or where it has none its `from`. */
export type EndOf<From, To, Name> = (unknown extends At<To, Name> ? At<From, Name> : At<To, Name>) & string;

/** The old names that `renamed.states` has for some states. */
export type OldNameOf<State, Renames> = keyof {
  [Old in keyof Renames as Renames[Old] extends State ? Old : never]: Old;
};

/** The states that a transition's `execute` may return: those that it may end in, by their new or old names. */
export type ReturnedBy<From, To, Renames, Name> =
  & ([keyof Renames] extends [never] ? EndOf<From, To, Name>
    : EndOf<From, To, Name> | OldNameOf<EndOf<From, To, Name>, Renames>)
  & string;

/** What a transition's `progress` takes as `data`. */
export type ChunkAt<Chunks, Name> = unknown extends At<Chunks, Name> ? unknown
  : QueryView<unknown, At<Chunks, Name>>;

/**
 * The transitions of a resource, as several mapped types so that each one's input, `from`, `to`, `bulk`, `chunk` and
 * `internal` are inferred apart. `From` and `To` are any strings, not states, or the compiler would blame every
 * transition for one mistyped state.
 */
// The compiler instantiates each template about twenty times for each transition. It puts off the inside of a
// conditional type or an object literal, so those are the cheap places for anything new.
export type Transitions<Ctx, Principal, View, State, Inputs, From, To, Bulk, Chunks, Internals, Renames> =
  & {
    [Name in keyof Inputs]:
      & WithInput<Inputs[Name]>
      & Ends<NoInfer<State>>
      & Transition<
        Ctx,
        Principal,
        View,
        NoInfer<At<From, Name>>,
        NoInfer<ReturnedBy<From, To, Renames, Name>>,
        NoInfer<Inputs[Name]>,
        NoInfer<ChunkAt<Chunks, Name>>
      >;
  }
  & {
    [Name in keyof From]: {
      from: OneOrMany<From[Name]>;
      /** How a timer retries this transition if it fails. */
      retry?: Retry<NoInfer<keyof From & string>>;
    };
  }
  & { [Name in keyof To]: { to?: OneOrMany<To[Name]> } }
  & { [Name in keyof Bulk]: { bulk?: Bulk[Name] } }
  & { [Name in keyof Internals]: { internal?: Internals[Name] } }
  & {
    [Name in keyof Chunks]: {
      /** The schema of the `data` that `progress` sends. Fields that it does not declare are removed. */
      chunk?: Chunks[Name];
    };
  };

/** What a query returns as its view: its own where it declares one, and otherwise the resource's. */
export type QueryView<Held, Own> = unknown extends Own ? Held
  : [Own] extends [never] ? Held
  : "~annotated" extends keyof Own ? unknown
  : Stored<OutputOf<Own>, Own>;

/** The queries of a resource, as several mapped types so that each one's input, view and `chunk` are inferred apart. */
export type QueryDeclarations<Ctx, Principal, Held, State, Inputs, Views, Chunks = unknown> =
  & {
    [Name in keyof Inputs]:
      & WithInput<Inputs[Name]>
      & QueryDeclaration<
        Ctx,
        Principal,
        Held,
        State,
        NoInfer<Inputs[Name]>,
        { view: NoInfer<QueryView<Held, At<Views, Name>>> },
        ChunkOf<At<Chunks, Name>>
      >;
  }
  & { [Name in keyof Views]: { view?: Views[Name] } }
  & { [Name in keyof Chunks]: WithChunk<Chunks[Name]> };

/** The declaration of a resource. The two titles are inferred only to tell whether it has a `create` or a `list`. */
export interface ResourceDeclaration<
  Ctx,
  Principal,
  View,
  State extends string,
  Name,
  ViewSchema,
  Inputs,
  From,
  To,
  Queries,
  Create,
  List,
  CreateTitle,
  ListTitle,
  Bulk,
  QueryViews,
  HasHistory,
  IsLive,
  Working,
  Chunks,
  QueryChunks,
  CreateChunk,
  ListChunk,
  Internals,
  CreateIsInternal,
  Renames,
  Held = NoInfer<Stored<View, ViewSchema>>,
  Returned = NoInfer<State | keyof Renames & string>,
> extends
  Omit<
    ResourceHooks<
      Ctx,
      Principal,
      Held,
      NoInfer<View>,
      NoInfer<State>,
      NoInfer<keyof From & string>,
      Returned
    >,
    "history" | "live" | "working" | "renamed"
  > {
  /** In snake_case. It begins the name of each capability. */
  name: Name;
  /** Every state. The first is the initial state. */
  states?: readonly State[];
  /** Use this in place of `states` if code outside the kit also changes a record's state. */
  lifecycle?: Lifecycle<State>;
  /** The schema of what callers see. Fields that it does not declare are removed. */
  view: ViewSchema & Schema<unknown, View>;
  /** Records each write, and adds the read `<name>_history`. */
  history?: HasHistory | HistoryAccess<Principal, Held, NoInfer<State>>;
  /** The states that a record leaves by itself, and the transition that cancels that. It adds `<name>_wait`. */
  working?: { states: readonly Working[]; cancel?: NoInfer<keyof From & string> };
  /** Adds `<name>_wait` to a resource that has no working states, so that callers can follow its changes. */
  live?: IsLive;
  /**
   * The old names of states and transitions, each with its new one. Keep an entry for good, since timers and keys stay
   * under the first name. If a transition has had several names, list the oldest first.
   */
  renamed?: {
    states?: Renames & Record<string, NoInfer<State>>;
    transitions?: Record<string, NoInfer<keyof From & string>>;
  };
  /** The writes that change a record. */
  transitions?: Transitions<
    Ctx,
    Principal,
    Held,
    State,
    Inputs,
    From,
    To,
    Bulk,
    Chunks,
    Internals,
    Renames
  >;
  /** The reads of one record, beside `get`. */
  queries?: QueryDeclarations<Ctx, Principal, Held, NoInfer<State>, Queries, QueryViews, QueryChunks>;
  /** The write that creates a record. */
  create?:
    & WithInput<Create>
    & WithChunk<CreateChunk>
    & { title: CreateTitle; internal?: CreateIsInternal }
    & CreateDeclaration<
      Ctx,
      Principal,
      Held,
      NoInfer<State>,
      NoInfer<Create>,
      ChunkOf<CreateChunk>,
      Returned
    >;
  /** The read of a page of records. */
  list?:
    & WithInput<List>
    & WithChunk<ListChunk>
    & { title: ListTitle }
    & ListDeclaration<Ctx, Principal, Held, Returned, NoInfer<List>, ChunkOf<ListChunk>>;
}

/** The declaration of a capability that belongs to no record. */
export interface CapabilityDeclaration<
  Ctx,
  Principal,
  View,
  Name,
  ViewSchema,
  Input,
  Chunk = unknown,
  ReadOnly = boolean,
  IsInternal extends boolean = boolean,
> extends
  CommonDeclaration,
  WriteDeclaration,
  WithInput<Input>,
  WithChunk<Chunk>,
  WithGuard<NoInfer<Input>, CallContext<Ctx, Principal>>,
  WithLocks<NoInfer<Input>, CallContext<Ctx, Principal>, Principal> {
  /** In snake_case. */
  name: Name;
  /** The schema of what callers see. Fields that it does not declare are removed. */
  view: ViewSchema & Schema<unknown, View>;
  /** The `ui://` card that draws its results. */
  ui?: string;
  /** What the schemas can't say about the fields of the view and the input. */
  fields?: FieldHints;
  /** Whether it changes nothing. */
  readOnly?: ReadOnly;
  /** Hides it from every surface. Only `actingAs` and an inner `call` can run it. */
  internal?: IsInternal;
  /** The grouped tool that it belongs to. */
  group?: string;
  /** A question to confirm before it runs. Only a person can answer it. */
  confirm?: Confirm<[input: Parsed<NoInfer<Input>>]>;
  /** Does the work. */
  execute: (
    input: Parsed<NoInfer<Input>>,
    context: ExecuteContext<Ctx, Principal, ChunkOf<Chunk>>,
  ) => Awaitable<
    & { data: NoInfer<Stored<View, ViewSchema>>; allowed_next_actions?: readonly Action[]; id?: string }
    & Attaching
  >;
}
