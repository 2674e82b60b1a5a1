/** A ready-made user interface for every capability: a card for chat apps, or a web page. */

export { type CardOptions, defaultCard } from "./default-card.ts";
export { cardPage, type CardPageOptions } from "./card-page.ts";
export type { CardMessages } from "./messages.ts";
export type { CardTheme } from "./theme.ts";
