import type { JsonSchema } from "./json-schema.ts";

/** A validator from zod, valibot, ArkType or any other library that follows Standard Schema. */
export interface Schema<Input = unknown, Output = Input> {
  /** The members that Standard Schema defines. */
  readonly "~standard": {
    readonly version: 1;
    readonly vendor: string;
    readonly validate: (value: unknown) => Validation<Output> | Promise<Validation<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

/** The result of a Standard Schema's `validate`. */
export type Validation<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | { readonly issues: readonly LibraryIssue[] };

/** A validation issue, as the schema library reports it. */
export interface LibraryIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

/** The type that a schema accepts. */
export type InputOf<S> = S extends Schema<infer Input, unknown> ? Input : never;

/** The type that a schema produces. */
export type OutputOf<S> = S extends Schema<unknown, infer Output> ? Output : never;

/** A Standard Schema that also gives its JSON Schema. */
export interface DescribedSchema<Input = unknown, Output = Input> {
  /** The members that Standard Schema and Standard JSON Schema define. */
  readonly "~standard": Schema<Input, Output>["~standard"] & {
    readonly jsonSchema: Record<"input" | "output", (options: ConversionOptions) => JsonSchema>;
  };
}

/** A schema's two sides: what it accepts, and what it produces. */
export type Side = "input" | "output";

/** The options of a Standard JSON Schema converter. */
export interface ConversionOptions {
  readonly target: string;
  readonly libraryOptions?: Record<string, unknown> | undefined;
}

/**
 * Adds a JSON Schema to a Standard Schema that has none of its own, such as a schema from `zod/mini`.
 *
 * @example
 * ```ts
 * import { withJsonSchema } from "@afford/chat-kit";
 * import * as z from "zod/mini";
 *
 * const Note = withJsonSchema(z.object({ text: z.string() }), {
 *   type: "object",
 *   properties: { text: { type: "string" } },
 *   required: ["text"],
 * });
 * ```
 */
export function withJsonSchema<Input, Output>(
  schema: Schema<Input, Output>,
  json: JsonSchema,
): DescribedSchema<Input, Output> {
  // Some frameworks edit the schema that they are handed.
  const copy = (): JsonSchema => structuredClone(json);
  return {
    "~standard": {
      version: 1,
      vendor: "chat-kit",
      validate: (value) => validateOnce(schema, value),
      jsonSchema: { input: copy, output: copy },
    },
  };
}

/** Shows `json` to a framework and lets every value through, so that only the pipeline validates. */
export function advertised(json: JsonSchema): DescribedSchema {
  return withJsonSchema({ "~standard": { version: 1, vendor: "", validate: (value) => ({ value }) } }, json);
}

interface ZodLike<Output> {
  safeParseAsync?(
    value: unknown,
  ): Promise<{ success: true; data: Output } | { success: false; error: { issues: LibraryIssue[] } }>;
}

/** Validates, running the author's code once. zod's own `validate` runs it twice if the schema has an async check. */
export function validateOnce<Output>(
  schema: Schema<unknown, Output> & ZodLike<Output>,
  value: unknown,
): Validation<Output> | Promise<Validation<Output>> {
  if (!schema.safeParseAsync) return schema["~standard"].validate(value);
  return schema.safeParseAsync(value)
    .then((result) => result.success ? { value: result.data } : { issues: result.error.issues });
}
