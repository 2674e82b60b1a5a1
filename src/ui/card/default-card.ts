import type { Fragment } from "../../contract/fragment.ts";
import { htmlDocument, messagesAttribute } from "./document.ts";
import { SCRIPT, STYLE } from "./generated/in-host.ts";
import type { CardMessages } from "./messages.ts";
import { type CardTheme, themeCss } from "./theme.ts";

/** The options of `defaultCard`. */
export interface CardOptions {
  /** Your accent colour, rounding and font. */
  theme?: CardTheme;
  /** Translations of the card's own texts. The card uses the chat app's locale, or else the browser's. */
  messages?: CardMessages;
  /**
   * A dedicated origin for the card, in the form that the chat app requires. ChatGPT's app review requires
   * one.
   */
  domain?: string;
  /**
   * The origins that the card may reach. It needs none, but ChatGPT's app review requires the lists, even if
   * they are empty.
   */
  csp?: Fragment["csp"];
}

// The last card is cached, because a server that calls `registerKit` for each request may also call
// `defaultCard` each time.
let latest: { key: string; card: Fragment } | undefined;

/**
 * Creates the card that shows any record, list or stateless result. Pass it as an MCP server's `card` option.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { defaultCard } from "@afford/chat-kit/card";
 * import { serveKitStdio } from "@afford/chat-kit/mcp";
 *
 * declare const kit: Kit;
 *
 * const card = defaultCard({ theme: { accent: "#0a7d55" } });
 * serveKitStdio(kit, { name: "expenses", version: "1.0.0", card });
 * ```
 */
export function defaultCard({ theme, messages, domain, csp }: CardOptions = {}): Fragment {
  const css = themeCss(theme);
  const sandbox = { ...domain && { domain }, ...csp && { csp } };
  const settings = domain || csp ? JSON.stringify(sandbox) : "";
  const body = `<main${messagesAttribute(messages)}></main>`;
  const key = css + settings + body;
  if (latest?.key !== key) {
    const html = htmlDocument({ title: "Card", style: STYLE + css, body, script: SCRIPT });
    // Chat apps cache a card, and the settings of its sandbox, by its URI.
    const uri = `ui://chat-kit/card-${fingerprint(html + settings)}.html`;
    latest = { key, card: { uri, name: "card", html, prefersBorder: true } };
  }
  return { ...latest.card, ...sandbox };
}

/**
 * The FNV-1a hash. It need not be secure, because it only has to tell one version of the page from another.
 */
function fingerprint(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text)) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  }
  return hash.toString(16).padStart(16, "0");
}
