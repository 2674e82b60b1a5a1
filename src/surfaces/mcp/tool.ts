import type { Tool } from "@modelcontextprotocol/server";
import type { Fragment } from "../../contract/fragment.ts";
import { descriptionOf } from "../../contract/kit.ts";
import type { GroupInfo } from "./grouped-tool.ts";

const ERROR_BODY = {
  type: "object",
  properties: {
    error: { type: "object", properties: { code: { type: "string" }, message: { type: "string" } } },
  },
  required: ["error"],
};

/** A capability as an MCP tool. */
export function toolOf(info: GroupInfo, card: Fragment | undefined, hasOutputSchema: boolean): Tool {
  const { name, title, annotations } = info;
  const { $defs, ...envelope } = info.output_schema;
  const resourceUri = info.ui?.resource_uri ?? card?.uri;
  const scopes = info.scopes ?? info.member_scopes;
  // ChatGPT asks for more scopes only if a tool has `securitySchemes`. Some SDKs drop it, so `_meta` has a
  // copy.
  const security = scopes?.length ? { securitySchemes: [{ type: "oauth2", scopes }] } : undefined;
  // Older chat apps read the flat key.
  const ui = resourceUri ? { ui: { resourceUri }, "ui/resourceUri": resourceUri } : undefined;
  return {
    name,
    title,
    description: descriptionOf(info),
    inputSchema: info.input_schema as Tool["inputSchema"],
    // v1 clients check error results against the output schema too.
    ...hasOutputSchema && {
      outputSchema: {
        type: "object",
        anyOf: [envelope, ERROR_BODY],
        ...!!$defs && { $defs },
      } as Tool["outputSchema"],
    },
    annotations,
    ...security,
    ...(ui || security) && { _meta: { ...ui, ...security } },
  };
}
