import type { Loaded } from "../call/call.ts";
import { recordEnvelope } from "../results/envelope.ts";
import { COMMON_FIELDS, type Kind, WORK_FIELDS } from "./kind.ts";
import { envelopeSchema } from "./output-schemas.ts";

/** Reads one record, and does no more than `load`. */
export const GET: Kind<Loaded> = {
  name: "get",
  fields: COMMON_FIELDS,
  writes: false,
  target: "read",
  returns: "view",
  outputSchema: envelopeSchema,
  // A read changes nothing, so the record stands as it was loaded.
  answer: async (call, { view }, record) =>
    recordEnvelope(call, record, await call.operation.view.parse(view)),
};

/** Reads one record through an `execute` of the author's. */
export const QUERY: Kind<Loaded> = {
  ...GET,
  name: "query",
  fields: [...WORK_FIELDS, "intent", "when", "view"],
};
