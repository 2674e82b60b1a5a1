import type { ContentBlock } from "@modelcontextprotocol/server";
import type { Awaitable } from "../../base/awaitable.ts";
import type { Fragment } from "../../contract/fragment.ts";
import type { ConfirmOptions } from "../../contract/model/confirmation.ts";
import type { Skill } from "../../contract/skill.ts";
import type { CallResult } from "../../contract/wire.ts";

/** How a kit appears to an MCP client. */
export interface ToolOptions extends ConfirmOptions {
  /** `flat`, the default, serves a tool for each capability. `grouped` serves a tool for each resource. */
  tools?: "flat" | "grouped";
  /** The cards that declarations name in their `ui`. */
  fragments?: readonly Fragment[];
  /** The card for every capability that has no `ui` of its own, such as `defaultCard()`. */
  card?: Fragment;
  /** The Agent Skills to serve. Create them with `@afford/chat-kit/skills`. */
  skills?: readonly Skill[];
  /**
   * Set to false to omit `skill_list` and `skill_get`, the tools for clients without the skills extension.
   */
  skillTools?: boolean;
  /**
   * What a result holds besides its text. `structured`, the default, adds the envelope as
   * `structuredContent`. `text` adds nothing. `smart` is like `structured`, but if the text was truncated it
   * sends the envelope as an embedded resource instead.
   */
  results?: "structured" | "text" | "smart";
  /**
   * Returns content blocks that replace a successful result's text, or undefined. `name` is the capability's
   * name.
   */
  toolResult?(name: string, envelope: CallResult): Awaitable<readonly ContentBlock[] | undefined>;
  /** Set to false to stop lint warnings from being printed to stderr at start-up. */
  lint?: boolean;
}

/** The options of the MCP servers that the kit creates itself. */
export interface McpServerOptions extends ToolOptions {
  /** The server's name. */
  name: string;
  /** The server's version. */
  version: string;
  /** What the server is for. A client may show it to a person. */
  description?: string;
  /** What a model should know about the server as a whole. */
  instructions?: string;
  /** Refuses clients that use an earlier version of the protocol. */
  minProtocol?: "2026-07-28";
}
