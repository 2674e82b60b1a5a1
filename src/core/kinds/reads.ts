import type { Call, Loaded } from "../call/call.ts";
import type { Envelope } from "../../contract/wire.ts";
import { recordEnvelope } from "../results/envelope.ts";
import { stampOfStored } from "../results/stamp.ts";
import { COMMON_FIELDS, type Kind, WORK_FIELDS } from "./kind.ts";
import { envelopeSchema } from "./output-schemas.ts";

/** The fields of a read that the kit derives from `get`. */
export const READ_FIELDS: readonly string[] = [...COMMON_FIELDS, "input", "intent"];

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
  answer: (call, { view }, record) => readEnvelope(call, record, view),
};

/** The envelope of a read that shows something other than the record's own view. */
export async function readEnvelope(call: Call, record: Loaded, view: unknown): Promise<Envelope> {
  const { type, current } = record;
  const stamp = type.wait && await stampOfStored(type, current);
  return recordEnvelope(call, { ...record, stamp }, await call.operation.view.parse(view));
}
