import type { JsonSchema } from "../../schema/json-schema.ts";
import type { Call, Loaded, Target } from "../call/call.ts";
import type { Action, CallResult } from "../../contract/wire.ts";
import type { Current } from "../declare/contexts.ts";
import type { Attaching } from "../declare/declarations.ts";

/** What differs between the kinds of capability. `Record` is what the pipeline loads for it. */
export interface Kind<Record extends Loaded | undefined = Loaded | undefined> {
  /** The manifest's `kind`. */
  name: string;
  /** The fields that its declaration may have. */
  fields: readonly string[];
  /** Whether it changes something. */
  writes: boolean;
  /** Whether a write only adds, and never changes or removes what is there. */
  onlyAdds?: boolean;
  /** What is done to the record that its `id` argument names. One that is `changed` is locked first. */
  target?: "read" | "changed";
  /** Whether its input may declare a field named `id`. */
  mayDeclareId?: boolean;
  /** The field that `execute` must return. */
  returns: "view" | "items" | "data";
  /** The schema of its envelope, given that of its view. */
  outputSchema(view: JsonSchema): JsonSchema;
  /** Replaces the plain load of a record that is read. */
  load?(call: Call, target: Target): Promise<Loaded>;
  /** Makes the envelope from what `execute` returned. */
  answer(call: Call, returned: Returned, record: Record): Promise<CallResult>;
  /** Takes the call over once its arguments are valid, for a kind that is made of other calls. */
  run?(call: Call, runOne: (call: Call) => Promise<CallResult>): Promise<CallResult>;
}

/** Whatever any kind of `execute` may return. */
export interface Returned extends Current, Attaching {
  id?: unknown;
  data?: unknown;
  allowed_next_actions?: Action[];
  items?: Returned[];
  next_cursor?: unknown;
  total?: unknown;
}

/** The fields of every declaration. */
// deno-fmt-ignore
export const COMMON_FIELDS: readonly string[] = [
  "title", "description", "tags", "annotations", "examples", "scopes", "meta", "route", "parseInputWithAction",
];

/** The fields that only a write may have. */
export const WRITE_FIELDS: readonly string[] = [
  "confirm",
  "idempotencyKey",
  "internal",
  "locks",
  "transaction",
];

/**
 * The fields of every declaration that has an `execute`. `prepare` refuses the write fields on a read, with a
 * clearer message.
 */
export const WORK_FIELDS: readonly string[] = [
  ...COMMON_FIELDS,
  "input",
  "repair",
  "positional",
  "chunk",
  "guard",
  "execute",
  ...WRITE_FIELDS,
];
