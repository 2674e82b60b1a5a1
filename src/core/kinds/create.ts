import { asName } from "../call/identity.ts";
import type { RecordType } from "../declare/operation.ts";
import { recordEnvelope } from "../results/envelope.ts";
import { type Kind, WORK_FIELDS } from "./kind.ts";
import { envelopeSchema } from "./output-schemas.ts";

/** Makes a record of this type. */
export function createKind(type: RecordType): Kind<undefined> {
  return {
    name: "create",
    fields: [...WORK_FIELDS, "intent", "when", "summary"],
    writes: true,
    onlyAdds: true,
    mayDeclareId: true,
    returns: "view",
    outputSchema: envelopeSchema,
    answer: async (call, current) =>
      recordEnvelope(
        call,
        { type, id: asName(current.id), current },
        await call.operation.view.parse(current.view),
      ),
  };
}
