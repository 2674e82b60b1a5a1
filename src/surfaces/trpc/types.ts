// tRPC's types are described by their shape, so that the package does not depend on tRPC.
import type { At, Internal, UntypedApi } from "../../contract/kit.ts";
import type { CallResult, ErrorBody, Progress } from "../../contract/wire.ts";

/** The part of what `initTRPC.create()` returns that a router's types come from. */
export interface TrpcRoot {
  /** Holds the types of the context and the errors. */
  _config: { $types: { ctx: unknown; errorShape: unknown } };
  /** The builder that each procedure starts from. */
  procedure: object;
  /** Makes a router. */
  router: object;
}

/** The context of a root's procedures. */
export type ContextOf<Root extends TrpcRoot> = Root["_config"]["$types"]["ctx"];

/** What a subscription sends: each report of progress, and then the result. */
export type TrpcStreamEvent<Chunk = unknown, Result = CallResult> = { progress: Progress<Chunk> } | {
  result: Result;
};

/** The error that a client gets. A refusal by the kit has `data.kit`. */
export interface TrpcErrorShape<Root extends TrpcRoot> {
  /** The error's message. */
  message: string;
  /** tRPC's numeric code for the error. */
  code: At<Root["_config"]["$types"]["errorShape"], "code">;
  /** tRPC's code, the HTTP status, and the kit's own error. */
  data: { code: string; httpStatus: number; path?: string; kit?: ErrorBody["error"] };
}

/** One of tRPC's procedures. */
export interface TrpcProcedure<Root extends TrpcRoot, Type, Input, Output> {
  /** What tRPC's clients infer from. */
  _def: {
    $types: { input: Input; output: Output; errorShape: TrpcErrorShape<Root> };
    procedure: true;
    type: Type;
    meta: unknown;
    experimental_caller: boolean;
    inputs: never[];
  };
  /** The procedure's `meta`. */
  meta: unknown;
  /** Only tRPC calls it. */
  (options: unknown): Promise<Output>;
}

/** `expense_pay` as `expensePay`. */
export type CamelCase<Name extends string> = Name extends `${infer First}_${infer Rest}`
  ? `${First}${Capitalize<CamelCase<Rest>>}`
  : Name;

/** A call's arguments, which may be left out where none is required. */
export type InputOf<Call> = Record<never, never> extends At<Call, "args"> ? At<Call, "args"> | undefined
  : At<Call, "args">;

/** The name of a call's procedure. It is `never` for an internal call, and for the index signature of untyped calls. */
export type NameOf<Name, Call> = string extends Name ? never
  : Call extends Internal ? never
  : CamelCase<Name & string>;

/** The procedures for a kit's calls. Untyped calls are left out, since their types don't say whether they write. */
export type ProceduresOf<Root extends TrpcRoot, Api> =
  & {
    [Name in keyof Api as NameOf<Name, Api[Name]>]: TrpcProcedure<
      Root,
      Api[Name] extends { reads: true } ? "query" : "mutation",
      InputOf<Api[Name]>,
      At<Api[Name], "result">
    >;
  }
  & {
    [
      Name in keyof Api as Api[Name] extends { reads: true; chunk: unknown }
        ? `${NameOf<Name, Api[Name]>}Stream`
        : never
    ]: TrpcProcedure<
      Root,
      "subscription",
      InputOf<Api[Name]>,
      AsyncIterable<TrpcStreamEvent<At<Api[Name], "chunk">, At<Api[Name], "result">>, void, unknown>
    >;
  };

/** One of tRPC's routers. */
export type RouterOf<Root extends TrpcRoot, Procedures> = Procedures & {
  /** What tRPC's clients and adapters read. */
  _def: {
    _config: Root["_config"];
    router: true;
    procedures: Procedures;
    record: Procedures;
    lazy: Record<string, never>;
  };
  /** Calls the procedures in this process. */
  createCaller(ctx: ContextOf<Root> | (() => ContextOf<Root> | Promise<ContextOf<Root>>)): {
    [Name in keyof Procedures]: Procedures[Name] extends
      TrpcProcedure<Root, unknown, infer Input, infer Output> ? (
        input: undefined extends Input ? Input | void : Input,
      ) => Promise<Output>
      : never;
  };
};

/** The router of a kit, on a root. */
export type TrpcRouter<Served, Root extends TrpcRoot> = RouterOf<
  Root,
  ProceduresOf<Root, "~api" extends keyof Served ? NonNullable<At<Served, "~api">> : UntypedApi>
>;
