import type { Awaitable } from "../base/awaitable.ts";

/** The media type of a card. */
export const CARD_TYPE = "text/html;profile=mcp-app";

/** A card: an HTML page that a chat app shows for a tool's results, as MCP Apps defines. */
export interface Fragment {
  /** Its `ui://` address. Chat apps cache by it, so change it when the page changes. */
  uri: string;
  /** A short name. */
  name: string;
  /** The whole page, or a function that reads it. */
  html: string | (() => Awaitable<string>);
  /** The origins that the page may reach. By default it reaches none. */
  csp?: {
    connectDomains?: string[];
    resourceDomains?: string[];
    frameDomains?: string[];
    baseUriDomains?: string[];
  };
  /** The browser permissions that it asks for, such as `{ camera: {} }`. */
  permissions?: Record<string, object>;
  /** An origin of its own, if the chat app offers one. */
  domain?: string;
  /** Whether the chat app should draw a border around it. */
  prefersBorder?: boolean;
}
