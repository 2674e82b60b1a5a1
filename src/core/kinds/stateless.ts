import { toJson } from "../../base/json.ts";
import { asName } from "../call/identity.ts";
import { type Action, STATELESS } from "../../contract/wire.ts";
import { now } from "../results/envelope.ts";
import { openActions } from "../results/next-actions.ts";
import { type Kind, WORK_FIELDS } from "./kind.ts";
import { envelopeSchema, NULLABLE_STRING } from "./output-schemas.ts";

/** Does work that belongs to no record. */
export function statelessKind(writes: boolean): Kind<undefined> {
  return {
    name: "stateless",
    fields: [...WORK_FIELDS, "name", "view", "ui", "readOnly", "group", "fields"],
    writes,
    mayDeclareId: true,
    returns: "data",
    outputSchema: (view) => envelopeSchema(view, NULLABLE_STRING),
    async answer(call, returned) {
      const { info, view } = call.operation;
      const id = call.trace.recordId = asName(returned.id);
      const data = await view.parse(returned.data);
      const offered = toJson(returned.allowed_next_actions ?? []) as Action[];
      const allowed_next_actions = openActions(call, offered, writes);
      return { resource: info.name, id: id ?? null, state: STATELESS, data, allowed_next_actions, at: now() };
    },
  };
}
