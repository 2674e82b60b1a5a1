import type { Fragment } from "../core/contract/fragment.ts";

/** How a kit appears to an MCP client. */
export interface ToolOptions {
  /** A tool for each capability, which is the default, or one for each resource with an `action` argument. */
  tools?: "flat" | "grouped";
  /** The cards that declarations name in their `ui`. */
  fragments?: readonly Fragment[];
  /** The card for every capability that has no `ui` of its own, such as `defaultCard()`. */
  card?: Fragment;
  /** False keeps lint's findings off stderr. */
  lint?: boolean;
}

/** What a whole MCP server takes. */
export interface McpServerOptions extends ToolOptions {
  /** The server's name. */
  name: string;
  /** The server's version. */
  version: string;
  /** What a model should know of the server as a whole. */
  instructions?: string;
}
