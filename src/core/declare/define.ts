import type { Schema } from "../../schema/standard-schema.ts";
import type { AnnotatedInput, Capability, CapabilityApi, Resource, ResourceApi } from "./api.ts";
import { compileCapability, compileResource } from "./compile.ts";
import type { CapabilityDeclaration, ResourceDeclaration } from "./declarations.ts";

/**
 * Declares a kind of record. Give it `<Ctx, Principal, View, State>` and annotate each `execute`'s input, or
 * take it from {@linkcode initKit} to have everything inferred. Throws on a mistake in the declaration.
 */
export function defineResource<
  Ctx,
  Principal,
  View,
  State extends string,
  Name extends string = string,
  ViewSchema = Schema<unknown, View>,
  Inputs = string extends Name ? Record<string, AnnotatedInput> : unknown,
  From extends Record<string, string> = Record<string, State>,
  To = string extends Name ? Record<string, State> : Record<never, never>,
  Queries = string extends Name ? Record<string, AnnotatedInput> : unknown,
  Create = string extends Name ? AnnotatedInput : unknown,
  List = string extends Name ? AnnotatedInput : unknown,
  CreateTitle = string extends Name ? string : never,
  ListTitle = string extends Name ? string : never,
  Bulk = unknown,
  QueryViews = string extends Name ? Record<string, AnnotatedInput> : unknown,
  HasHistory extends boolean = string extends Name ? boolean : false,
  IsLive extends boolean = string extends Name ? boolean : false,
  Working extends State = string extends Name ? State : never,
  Chunks = string extends Name ? Record<string, AnnotatedInput> : unknown,
  QueryChunks = string extends Name ? Record<string, AnnotatedInput> : unknown,
  CreateChunk = unknown,
  ListChunk = unknown,
>(
  declaration: ResourceDeclaration<
    Ctx,
    Principal,
    View,
    State,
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
    ListChunk
  >,
): Resource<
  Ctx,
  Principal,
  ResourceApi<
    View,
    State,
    Name,
    Inputs,
    From,
    To,
    Queries,
    [Create, CreateTitle],
    [List, ListTitle],
    Bulk,
    QueryViews,
    HasHistory,
    IsLive | Working,
    QueryChunks,
    ListChunk
  >
> {
  // The type parameters have done their work on the author's side; the pipeline takes any values.
  return compileResource(declaration as never);
}

/** Declares a capability that belongs to no record. Throws on a mistake in the declaration. */
export function defineCapability<
  Ctx,
  Principal,
  View = unknown,
  Name extends string = string,
  ViewSchema = Schema<unknown, View>,
  Input = string extends Name ? AnnotatedInput : unknown,
  Chunk = unknown,
  ReadOnly extends boolean = boolean,
>(
  declaration: CapabilityDeclaration<Ctx, Principal, View, Name, ViewSchema, Input, Chunk, ReadOnly>,
): Capability<Ctx, Principal, CapabilityApi<View, Name, Input, Chunk, ReadOnly>> {
  return compileCapability(declaration as never);
}

/** The two ways to declare, with the context and the principal bound and all else inferred. */
export interface Definers<Ctx, Principal> {
  /** Declares a kind of record. Throws on a mistake in the declaration. */
  defineResource<
    View,
    State extends string,
    Name extends string,
    ViewSchema,
    Inputs,
    From extends Record<string, string>,
    To = Record<never, never>,
    Queries = unknown,
    Create = unknown,
    List = unknown,
    CreateTitle = never,
    ListTitle = never,
    Bulk = unknown,
    QueryViews = unknown,
    HasHistory extends boolean = false,
    IsLive extends boolean = false,
    Working extends State = never,
    Chunks = unknown,
    QueryChunks = unknown,
    CreateChunk = unknown,
    ListChunk = unknown,
  >(
    declaration: ResourceDeclaration<
      Ctx,
      Principal,
      View,
      State,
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
      ListChunk
    >,
  ): Resource<
    Ctx,
    Principal,
    ResourceApi<
      View,
      State,
      Name,
      Inputs,
      From,
      To,
      Queries,
      [Create, CreateTitle],
      [List, ListTitle],
      Bulk,
      QueryViews,
      HasHistory,
      IsLive | Working,
      QueryChunks,
      ListChunk
    >
  >;

  /** Declares a capability that belongs to no record. Throws on a mistake in the declaration. */
  defineCapability<
    View,
    Name extends string,
    ViewSchema,
    Input,
    Chunk = unknown,
    ReadOnly extends boolean = false,
  >(
    declaration: CapabilityDeclaration<Ctx, Principal, View, Name, ViewSchema, Input, Chunk, ReadOnly>,
  ): Capability<Ctx, Principal, CapabilityApi<View, Name, Input, Chunk, ReadOnly>>;
}

/** Binds the types of the context and the principal once, so that declarations infer the rest. */
export function initKit<Ctx, Principal>(): Definers<Ctx, Principal> {
  return { defineResource, defineCapability };
}
