import { isObject, pick } from "../../base/objects.ts";
import { asSentence } from "../../base/text.ts";
import { MAX_BULK } from "../../contract/kit.ts";
import { withIds } from "./bulk-input.ts";
import { infoOf } from "./capability-info.ts";
import { checkFields } from "./check-fields.ts";
import { BULK } from "./kinds.ts";
import { checkName, mistake } from "./mistakes.ts";
import type { Declared, Operation } from "./operation.ts";

const NOTE = `Does this for up to ${MAX_BULK} records. If one record is refused, the others still run.`;

/** The capability `<transition>_many`, which runs a transition on several records. */
export function deriveBulk(transition: Operation, uri: string | undefined): Operation {
  const { info, declared: one, input, view, type, once } = transition;
  const name = `${info.name}_many`;
  checkName(name);
  if (isObject(one.bulk)) checkFields(name, ["confirm"], one.bulk);
  if (input.json.properties?.ids) {
    throw mistake(name, 'its input declares "ids", which the kit needs; rename that field');
  }

  const declared: Declared = {
    ...pick(one, [
      "scopes",
      "tags",
      "meta",
      "internal",
      "annotations",
      "intent",
      "from",
      "to",
      "idempotencyKey",
      "repair",
      "bulk",
    ]),
    title: `${info.title} several`,
    description: `${asSentence(info.description)} ${NOTE}`,
    confirm: typeof one.bulk === "object" && one.bulk.confirm || one.confirm,
  };
  const prepared = {
    kind: BULK,
    local: `${transition.local}_many`,
    storedName: `${transition.storedName}_many`,
    declared,
    input: withIds(input, info.resource),
    own: ["idempotency_key", "confirm_token"],
    derivedFrom: transition,
    view,
    type,
    once,
  };
  return { ...prepared, info: infoOf(name, prepared, uri) };
}
