/**
 * A working interface for every capability, with no UI code: a card for MCP hosts, or a web page.
 *
 * @module
 */

export { type CardOptions, defaultCard } from "./default-card.ts";
export { cardPage, type CardPageOptions } from "./card-page.ts";
export type { CardMessages } from "./messages.ts";
export type { CardTheme } from "./theme.ts";
