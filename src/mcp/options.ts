import type { Fragment } from "../core/contract/fragment.ts";
import type { Kit } from "../core/contract/kit.ts";
import { printLint } from "../core/inspect/lint.ts";
import { groupedKit } from "./grouped-kit.ts";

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

/** What a whole MCP host takes. */
export interface McpServerOptions extends ToolOptions {
  /** The server's name. */
  name: string;
  /** The server's version. */
  version: string;
  /** What a model should know of the server as a whole. */
  instructions?: string;
}

// `registerKit` may run for each request, on a server that lives no longer.
const grouped = new WeakMap<Kit, Kit>();

/** The kit whose capabilities are the tools. Throws, or prints, what is wrong with serving it so. */
export function toolKit(kit: Kit, options: ToolOptions): Kit {
  const { tools = "flat", card } = options;
  if (tools !== "flat" && tools !== "grouped") {
    throw new TypeError('Cannot serve MCP: `tools` is "flat" or "grouped"');
  }
  if (card && !card.uri) {
    throw new TypeError("Cannot serve MCP: `card` needs a fragment, such as defaultCard()");
  }
  printLint(kit, options);
  if (tools === "flat") return kit;
  if (!grouped.has(kit)) grouped.set(kit, groupedKit(kit));
  return grouped.get(kit)!;
}
