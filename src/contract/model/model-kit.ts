import { groupedAction } from "../groups.ts";
import type { CapabilityInfo, Kit } from "../kit.ts";
import { textBudgetOf } from "../text-budget.ts";
import { mapActions } from "../wire.ts";
import type { ConfirmOptions } from "./confirmation.ts";
import { withOwnCursor, withRulesInWords } from "./model-schema.ts";
import { type Budget, listInParts } from "./split-page.ts";

/** A kit as a model uses it: with schemas that a model can follow, and with pages that it can read whole. */
export function kitForModel(kit: Kit, options: ConfirmOptions & { tools?: "flat" | "grouped" }): Kit {
  const adapt = (info: CapabilityInfo): CapabilityInfo => infoForModel(info, options);
  const budget: Budget = {
    bytes: textBudgetOf(kit),
    asSent: (page) =>
      options.tools === "grouped"
        ? mapActions(page, (actions) => actions.map((action) => groupedAction(kit, action)))
        : page,
  };
  return {
    list: () => kit.list().map(adapt),
    listFor: async (auth) => (await kit.listFor(auth)).map(adapt),
    get(name): CapabilityInfo | undefined {
      const info = kit.get(name);
      return info && adapt(info);
    },
    call(name, args, auth, options) {
      const info = kit.get(name);
      return info?.kind === "list"
        ? listInParts(info, args, budget, (args) => kit.call(name, args, auth, options))
        : kit.call(name, args, auth, options);
    },
    describe: (name, result) => kit.describe(name, result),
  };
}

// Tool lists are cached by their items, so one capability must always give the same object.
const adapted = {
  person: new WeakMap<CapabilityInfo, CapabilityInfo>(),
  model: new WeakMap<CapabilityInfo, CapabilityInfo>(),
};

/** A capability with the input schema that a model gets. */
export function infoForModel(info: CapabilityInfo, { confirmBy = "person" }: ConfirmOptions): CapabilityInfo {
  let result = adapted[confirmBy].get(info);
  if (result) return result;
  let schema = withRulesInWords(info.input_schema);
  if (info.kind === "list") schema = withOwnCursor(schema);
  if (confirmBy === "person" && schema.properties?.confirm_token) {
    const { confirm_token: _, ...properties } = schema.properties;
    schema = { ...schema, properties };
  }
  adapted[confirmBy].set(info, result = { ...info, input_schema: schema });
  return result;
}
