import * as v from "valibot";
import type { CapabilityInfo, Kit } from "./kit.ts";
import { textBudgetOf } from "./text-budget.ts";

/** All that a remote kit needs to know of its owner. Readers keep fields that they don't know. */
export interface KitManifest {
  /** The format. */
  version: 1;
  /** The capabilities. */
  capabilities: CapabilityInfo[];
  /** The kit's `textBudget`. */
  text_budget?: number;
}

/** Where a remote kit keeps the fields of its owner's manifest that this release does not know. */
export const MANIFEST_EXTRAS: unique symbol = Symbol.for("@afford/chat-kit/manifest-extras");

/**
 * Returns the manifest of a kit, which describes every capability as plain JSON.
 *
 * @example
 * ```ts
 * import { type Kit, manifestOf } from "@afford/chat-kit";
 *
 * declare const kit: Kit;
 *
 * console.log(manifestOf(kit).capabilities.map(({ name }) => name));
 * ```
 */
export function manifestOf(kit: Kit): KitManifest {
  return {
    version: 1,
    ...(kit as { [MANIFEST_EXTRAS]?: object })[MANIFEST_EXTRAS],
    text_budget: textBudgetOf(kit),
    capabilities: kit.list(),
  };
}

function manifestSchema(): v.GenericSchema<unknown, KitManifest> {
  const object = v.looseObject({});
  const strings = v.optional(v.array(v.string()));
  const capability = v.looseObject({
    name: v.string(),
    title: v.string(),
    description: v.string(),
    resource: v.string(),
    input_schema: object,
    output_schema: object,
    ui: v.optional(v.looseObject({ resource_uri: v.string() })),
    kind: v.optional(v.string()),
    annotations: v.optional(object),
    from: strings,
    to: strings,
    scopes: strings,
    positional: strings,
  });
  const text_budget = v.optional(v.pipe(v.number(), v.gtValue(0)));
  return v.looseObject({ version: v.literal(1), capabilities: v.array(capability), text_budget });
}

/** The valibot schema of a manifest. */
export const KitManifestSchema: v.GenericSchema<unknown, KitManifest> = /* @__PURE__ */ manifestSchema();
