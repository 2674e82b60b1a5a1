import type { Schema } from "../../schema/standard-schema.ts";
import type { AnnotatedInput, Capability, CapabilityApi, Resource, ResourceApi } from "./api.ts";
import { compileCapability, compileResource } from "./compile.ts";
import type { CapabilityDeclaration, ResourceDeclaration } from "./declarations.ts";

/**
 * Declares a kind of record, with explicit types. Pass `<Ctx, Principal, View, State>`, and annotate the input of
 * each `execute`. To have the types inferred, use {@linkcode initKit}. Throws on a mistake in the declaration.
 *
 * @example
 * ```ts
 * import { defineResource } from "@afford/chat-kit";
 * import { z } from "zod";
 *
 * type Note = { text: string };
 *
 * const note = defineResource<Map<string, Note>, string, Note, "saved">({
 *   name: "note",
 *   states: ["saved"],
 *   view: z.object({ text: z.string() }),
 *   load: (id, { ctx }) => ctx.has(id) ? { state: "saved", view: ctx.get(id)! } : null,
 * });
 * ```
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
  Internals = unknown,
  CreateIsInternal extends boolean = boolean,
  Renames extends Record<string, string> = Record<never, never>,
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
    ListChunk,
    Internals,
    CreateIsInternal,
    Renames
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
    ListChunk,
    Internals,
    CreateIsInternal
  >
> {
  // The type parameters have done their work on the author's side; the pipeline takes any values.
  return compileResource(declaration as never);
}

/**
 * Declares a capability that belongs to no record. Throws on a mistake in the declaration.
 *
 * @example
 * ```ts
 * import { defineCapability } from "@afford/chat-kit";
 * import { z } from "zod";
 *
 * const serverTime = defineCapability({
 *   name: "server_time",
 *   title: "Server time",
 *   description: "Read the server's clock.",
 *   readOnly: true,
 *   view: z.object({ now: z.date() }),
 *   execute: () => ({ data: { now: new Date() } }),
 * });
 * ```
 */
export function defineCapability<
  Ctx,
  Principal,
  View = unknown,
  Name extends string = string,
  ViewSchema = Schema<unknown, View>,
  Input = string extends Name ? AnnotatedInput : unknown,
  Chunk = unknown,
  ReadOnly extends boolean = boolean,
  IsInternal extends boolean = boolean,
>(
  declaration: CapabilityDeclaration<
    Ctx,
    Principal,
    View,
    Name,
    ViewSchema,
    Input,
    Chunk,
    ReadOnly,
    IsInternal
  >,
): Capability<Ctx, Principal, CapabilityApi<View, Name, Input, Chunk, ReadOnly, IsInternal>> {
  return compileCapability(declaration as never);
}

/** What `initKit` returns: the functions that declare, with the types of `ctx` and the principal already set. */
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
    Internals = unknown,
    CreateIsInternal extends boolean = boolean,
    Renames extends Record<string, string> = Record<never, never>,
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
      ListChunk,
      Internals,
      CreateIsInternal,
      Renames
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
      ListChunk,
      Internals,
      CreateIsInternal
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
    IsInternal extends boolean = boolean,
  >(
    declaration: CapabilityDeclaration<
      Ctx,
      Principal,
      View,
      Name,
      ViewSchema,
      Input,
      Chunk,
      ReadOnly,
      IsInternal
    >,
  ): Capability<Ctx, Principal, CapabilityApi<View, Name, Input, Chunk, ReadOnly, IsInternal>>;
}

/**
 * Sets the types of `ctx` and the principal once, and returns functions that infer every other type of a declaration.
 *
 * @example
 * ```ts
 * import { initKit } from "@afford/chat-kit";
 * import { z } from "zod";
 *
 * type Doors = Map<string, { state: "open" | "closed"; view: { room: string } }>;
 *
 * const door = initKit<Doors, string>().defineResource({
 *   name: "door",
 *   states: ["open", "closed"],
 *   view: z.object({ room: z.string() }),
 *   load: (id, { ctx }) => ctx.get(id),
 *   transitions: {
 *     close: {
 *       from: "open",
 *       to: "closed",
 *       title: "Close",
 *       execute(_, { ctx, id, current }) {
 *         ctx.set(id, { state: "closed", view: current.view });
 *         return { state: "closed", view: current.view };
 *       },
 *     },
 *   },
 * });
 * ```
 */
export function initKit<Ctx, Principal>(): Definers<Ctx, Principal> {
  return { defineResource, defineCapability };
}
