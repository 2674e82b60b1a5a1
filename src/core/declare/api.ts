// How a declaration's types become the types of `kit.call`.
import type { JsonOf } from "../../base/json.ts";
import type { InputOf, OutputOf, Schema } from "../../schema/standard-schema.ts";
import type { At, Internal, UntypedApi } from "../../contract/kit.ts";
import type { BulkEnvelope, Envelope, ListEnvelope } from "../../contract/wire.ts";
import type { HistoryPage } from "../../contract/history.ts";
import type { Definition, LastError } from "./contexts.ts";
import type { EndOf } from "./declarations.ts";
import type { Lifecycle } from "./lifecycle.ts";

/** A declared resource. */
export interface Resource<Ctx = never, Principal = never, Api = unknown>
  extends Definition<Ctx, Principal, Api> {
  /** Its states and the transitions between them. */
  readonly lifecycle: Lifecycle;
}

/** A declared stateless capability. */
export interface Capability<Ctx = never, Principal = never, Api = unknown>
  extends Definition<Ctx, Principal, Api> {}

/** The input of an explicitly typed declaration, which `execute` annotates as it likes. */
export type AnnotatedInput = Schema<unknown, unknown> & { "~annotated"?: true };

/** The kit's own arguments on a write. */
export interface WriteArguments {
  /** A repeat of this write with the same key returns the first result, and does not run again. */
  idempotency_key?: string;
  /** The token of a CONFIRMATION_REQUIRED that the person has agreed to. */
  confirm_token?: string;
}

/** The kit's own arguments on a transition. */
export interface TransitionArguments extends WriteArguments {
  /** The record's id. */
  id: string;
  /** Refuses the call if the record has a different version. */
  if_version?: string | number;
}

/** The kit's own arguments on a transition's `_many`. */
export type BulkArguments = WriteArguments & { ids: readonly string[] };

/** A capability's flat arguments: its input, as declared or as JSON, and the kit's own. */
export type Arguments<Input, Own> = Input extends Schema
  ? InputOf<Input> extends Record<string, never> ? Own : (InputOf<Input> | JsonOf<InputOf<Input>>) & Own
  : Own;

/** What marks a call as a read, with the `data` of its progress where it declares a `chunk`. */
export type Read<Chunk = unknown> = [Chunk] extends [never] ? { reads: true }
  : [Chunk] extends [Schema] ? { reads: true; chunk: JsonOf<OutputOf<Chunk>> }
  : { reads: true };

/** What marks a call as a write to one record: a create or a transition. */
export type RecordWrite = { writesRecord: true };

/** What marks a call as `internal`, where its declaration says so for certain. */
export type InternalIf<Declared> = [Declared] extends [never] ? unknown
  : [Declared] extends [true] ? Internal
  : unknown;

/** One call, where its declaration's input and title show that there is one. */
export type CallIf<Declared, Name extends string, Own, Result, Marks = unknown> = Declared extends
  [unknown, never] ? unknown
  : Record<Name, { args: Arguments<At<Declared, "0">, Own>; result: Result } & Marks>;

/** One read of a record, where `Declared` holds anything other than false. */
export type CallWhere<Declared, Name extends string, Input, Result> = [Declared] extends [false] ? unknown
  : Record<Name, { args: { id: string } & Input; result: Result } & Read>;

/** What a query's `data` is made from: its own view where it declares one. */
export type DataOf<View, Own> = Own extends Schema ? OutputOf<Own> : View;

/** The calls of a resource, by name. */
export type ResourceApi<
  View,
  State extends string,
  Name extends string,
  Inputs,
  From,
  To,
  Queries,
  Create,
  List,
  Bulk,
  QueryViews,
  HasHistory,
  CanWait,
  QueryChunks,
  ListChunk,
  Internals,
  CreateIsInternal,
> = string extends Name ? UntypedApi
  :
    & {
      [Key in keyof To & string as `${Name}_${Key}`]:
        & {
          args: Arguments<At<Inputs, Key>, TransitionArguments>;
          result: Envelope<JsonOf<View>, EndOf<From, To, Key>>;
        }
        & RecordWrite
        & InternalIf<At<Internals, Key>>;
    }
    & {
      [Key in keyof Queries & string | "get" as `${Name}_${Key}`]: {
        args: Arguments<Key extends keyof Queries ? Queries[Key] : unknown, { id: string }>;
        result: Envelope<
          JsonOf<DataOf<View, Key extends keyof QueryViews ? QueryViews[Key] : unknown>>,
          State
        >;
      } & Read<At<QueryChunks, Key>>;
    }
    & {
      [Key in keyof Bulk & string as Bulk[Key] extends true | object ? `${Name}_${Key}_many` : never]: {
        args: Arguments<At<Inputs, Key>, BulkArguments>;
        result: BulkEnvelope<JsonOf<View>, EndOf<From, To, Key>>;
      } & InternalIf<At<Internals, Key>>;
    }
    & CallWhere<HasHistory, `${Name}_history`, { cursor?: string }, Envelope<HistoryPage, State>>
    & CallWhere<CanWait, `${Name}_wait`, { since?: string }, Envelope<JsonOf<View>, State>>
    & CallIf<
      Create,
      `${Name}_create`,
      WriteArguments,
      Envelope<JsonOf<View>, State>,
      RecordWrite & InternalIf<CreateIsInternal>
    >
    & CallIf<List, `${Name}_list`, object, ListEnvelope<JsonOf<View>, State>, Read<ListChunk>>;

/** The call of a stateless capability, by name. */
export type CapabilityApi<View, Name extends string, Input, Chunk, ReadOnly, IsInternal> = string extends Name
  ? UntypedApi
  : Record<
    Name,
    & { args: Arguments<Input, WriteArguments>; result: Envelope<JsonOf<View>, "-"> }
    & ([ReadOnly] extends [true] ? Read<Chunk> : unknown)
    & InternalIf<IsInternal>
  >;

/**
 * The calls of every definition in a union. They are untyped if each is annotated as a plain `Resource` or
 * `Capability`.
 */
export type ApiOf<Definitions> = (
  Definitions extends Definition<never, never, infer Api> ? (api: Api) => void : never
) extends (api: infer All) => void ? unknown extends All ? UntypedApi : All
  : never;

/** The names of the creates and transitions among some calls, `internal` ones too. It is `string` if any is untyped. */
export type RecordWriteOf<Api> = string extends keyof Api ? string
  : { [Name in keyof Api]: Api[Name] extends RecordWrite ? Name : never }[keyof Api] & string;

/** The states of a `failure`. */
export type FailureState = "retrying" | "parked";

/** The view of a `failure`: a timer or an event that is failing, as an operator sees it. */
export interface Failure extends LastError {
  /** The resource of the record that it is for. */
  resource: string;
  /** That record's id. */
  record_id: string;
  /** The transition or the subscriber that is failing. */
  name: string;
  /** The record's tenant. */
  tenant?: string;
  /** How many attempts have failed. It is 0 if the work could not be attempted. */
  attempts: number;
  /** When it first failed, as an ISO time. */
  first_at: string;
  /** When it last failed, as an ISO time. */
  at: string;
}

/** The calls of the resource `failure`, by name. */
export type FailureApi = {
  failure_list: {
    args: { state?: FailureState; cursor?: string };
    result: ListEnvelope<Failure, FailureState>;
    reads: true;
  };
  failure_get: { args: { id: string }; result: Envelope<Failure, FailureState>; reads: true };
  failure_retry: { args: TransitionArguments; result: Envelope<Failure, "retrying"> };
  failure_retry_many: { args: BulkArguments; result: BulkEnvelope<Failure, "retrying"> };
  failure_dismiss: { args: TransitionArguments; result: Envelope<Failure, FailureState> };
  failure_dismiss_many: { args: BulkArguments; result: BulkEnvelope<Failure, FailureState> };
};

/** The calls of a kit. `IsOperator` is what its `operator` returns, or `never` if it has none. */
export type KitApi<Definitions, IsOperator> = [IsOperator] extends [never] ? ApiOf<Definitions>
  : ApiOf<Definitions> & FailureApi;
