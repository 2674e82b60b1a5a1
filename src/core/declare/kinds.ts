import type { JsonSchema } from "../../schema/json-schema.ts";
import { bulkSchema, envelopeSchema, NULLABLE_STRING, pageSchema } from "./output-schemas.ts";

/** The manifest's `kind`. */
export type KindName =
  | "get"
  | "list"
  | "create"
  | "transition"
  | "query"
  | "stateless"
  | "bulk"
  | "history"
  | "wait";

/** What differs between the kinds of capability. */
export interface Kind {
  name: KindName;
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
}

/** The fields of every declaration. */
// deno-fmt-ignore
const COMMON_FIELDS: readonly string[] = [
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
const WORK_FIELDS: readonly string[] = [
  ...COMMON_FIELDS,
  "input",
  "repair",
  "positional",
  "chunk",
  "guard",
  "execute",
  ...WRITE_FIELDS,
];

/** Reads one record, and does no more than `load`. */
export const GET: Kind = {
  name: "get",
  fields: COMMON_FIELDS,
  writes: false,
  target: "read",
  returns: "view",
  outputSchema: envelopeSchema,
};

/** Reads one record through an `execute` of the author's. */
export const QUERY: Kind = { ...GET, name: "query", fields: [...WORK_FIELDS, "intent", "when", "view"] };

/** Reads one record as `get` does, once it has changed. */
export const WAIT: Kind = { ...GET, name: "wait", fields: [...COMMON_FIELDS, "input", "intent"] };

/** Reads a page of one record's history. */
export const HISTORY: Kind = { ...GET, name: "history", fields: [...WAIT.fields, "view", "allows"] };

/** Reads a page of records. */
export const LIST: Kind = {
  name: "list",
  fields: WORK_FIELDS,
  writes: false,
  returns: "items",
  outputSchema: pageSchema,
};

/** Makes a record. */
export const CREATE: Kind = {
  name: "create",
  fields: [...WORK_FIELDS, "intent", "when", "summary"],
  writes: true,
  onlyAdds: true,
  mayDeclareId: true,
  returns: "view",
  outputSchema: envelopeSchema,
};

/** Changes one record, under its lock. */
export const TRANSITION: Kind = {
  name: "transition",
  fields: [...CREATE.fields, "from", "to", "removes", "perCaller", "bulk", "prefill", "due", "retry"],
  writes: true,
  target: "changed",
  returns: "view",
  outputSchema: envelopeSchema,
};

/** Runs a transition on several records, each as a call of its own. */
export const BULK: Kind = {
  name: "bulk",
  fields: [],
  writes: true,
  returns: "items",
  outputSchema: bulkSchema,
};

/** Does work that belongs to no record. */
export function statelessKind(writes: boolean): Kind {
  return {
    name: "stateless",
    fields: [...WORK_FIELDS, "name", "view", "ui", "readOnly", "group", "fields"],
    writes,
    mayDeclareId: true,
    returns: "data",
    outputSchema: (view) => envelopeSchema(view, NULLABLE_STRING),
  };
}
