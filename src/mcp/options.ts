import type { ContentBlock } from "@modelcontextprotocol/server";
import type { Awaitable } from "../base/awaitable.ts";
import type { Fragment } from "../core/contract/fragment.ts";
import type { Skill } from "../core/contract/skill.ts";
import type { CallResult } from "../core/contract/wire.ts";

/** How a kit appears to an MCP client. */
export interface ToolOptions {
  /** A tool for each capability, which is the default, or one for each resource with an `action` argument. */
  tools?: "flat" | "grouped";
  /** The cards that declarations name in their `ui`. */
  fragments?: readonly Fragment[];
  /** The card for every capability that has no `ui` of its own, such as `defaultCard()`. */
  card?: Fragment;
  /** Agent Skills, from `/skills`. */
  skills?: readonly Skill[];
  /** False leaves out `skill_list` and `skill_get`, which are for clients that lack the skills extension. */
  skillTools?: boolean;
  /**
   * What a result holds beside its text. `structured`, the default, adds the envelope. `text` adds nothing.
   * `smart` adds the envelope, but as an embedded resource where the text had to be cut short.
   */
  results?: "structured" | "text" | "smart";
  /** Gives content blocks in place of a success's text, or nothing to keep it. `name` is the capability's. */
  toolResult?(name: string, envelope: CallResult): Awaitable<readonly ContentBlock[] | undefined>;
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
  /** Refuses clients of the protocol's older era. */
  minProtocol?: "2026-07-28";
}
