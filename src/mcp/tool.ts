import type { Tool } from "@modelcontextprotocol/server";
import type { Fragment } from "../core/contract/fragment.ts";
import { type CapabilityInfo, descriptionOf } from "../core/contract/kit.ts";

const ERROR_BODY = {
  type: "object",
  properties: {
    error: { type: "object", properties: { code: { type: "string" }, message: { type: "string" } } },
  },
  required: ["error"],
};

/** A capability as an MCP tool. */
export function toolOf(info: CapabilityInfo, card: Fragment | undefined): Tool {
  const { name, title, annotations } = info;
  const { $defs, ...envelope } = info.output_schema;
  const resourceUri = info.ui?.resource_uri ?? card?.uri;
  return {
    name,
    title,
    description: descriptionOf(info),
    inputSchema: info.input_schema as Tool["inputSchema"],
    // v1 clients check error results against the output schema too.
    outputSchema: {
      type: "object",
      anyOf: [envelope, ERROR_BODY],
      ...!!$defs && { $defs },
    } as Tool["outputSchema"],
    ...annotations && { annotations },
    // Older hosts read the flat key.
    ...resourceUri && { _meta: { ui: { resourceUri }, "ui/resourceUri": resourceUri } },
  };
}
