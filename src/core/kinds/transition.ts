import type { Loaded } from "../call/call.ts";
import { recordEnvelope } from "../results/envelope.ts";
import { type Kind, WORK_FIELDS } from "./kind.ts";
import { envelopeSchema } from "./output-schemas.ts";

/** Changes one record, under its lock. */
export const TRANSITION: Kind<Loaded> = {
  name: "transition",
  fields: [
    ...WORK_FIELDS,
    "intent",
    "when",
    "from",
    "to",
    "removes",
    "bulk",
    "prefill",
    "summary",
    "due",
    "retry",
  ],
  writes: true,
  target: "changed",
  returns: "view",
  outputSchema: envelopeSchema,
  async answer(call, returned, { type, id, current: before }) {
    const { view, info: { removes, to = [before.state] } } = call.operation;
    const data = await view.parse(returned.view);
    const current = removes ? { ...returned, state: returned.state ?? to[0] } : returned;
    const envelope = recordEnvelope(call, { type, id, current }, data, to);
    if (!removes && current.version == null && before.version != null) {
      throw new TypeError("`load` returned a `version`, so `execute` must return one too");
    }
    return envelope;
  },
};
