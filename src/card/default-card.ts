import type { Fragment } from "../core/contract/fragment.ts";
import { htmlDocument, messagesAttribute } from "./document.ts";
import { SCRIPT, STYLE } from "./generated/in-host.ts";
import type { CardMessages } from "./messages.ts";
import { type CardTheme, themeCss } from "./theme.ts";

/** How the default card looks, and where a chat app runs it. */
export interface CardOptions {
  /** Your accent colour, rounding and font. */
  theme?: CardTheme;
  /** The card's own words in other languages. It follows the chat app's locale, or the browser's. */
  messages?: CardMessages;
  /** An origin of its own, in the form that the chat app asks for. ChatGPT's review requires one. */
  domain?: string;
  /** The origins that it may reach. It needs none, but ChatGPT's review requires the lists, even if empty. */
  csp?: Fragment["csp"];
}

// `registerKit` may run for each request, and this with it.
let latest: { key: string; card: Fragment } | undefined;

/** The card that draws any record, list or stateless result. Pass it as an MCP host's `card` option. */
export function defaultCard({ theme, messages, domain, csp }: CardOptions = {}): Fragment {
  const css = themeCss(theme);
  const sandbox = { ...domain && { domain }, ...csp && { csp } };
  const settings = domain || csp ? JSON.stringify(sandbox) : "";
  const body = `<main${messagesAttribute(messages)}></main>`;
  const key = css + settings + body;
  if (latest?.key !== key) {
    const html = htmlDocument({ title: "Card", style: STYLE + css, body, script: SCRIPT });
    // Hosts cache a card, and its sandbox's settings, by its URI.
    const uri = `ui://chat-kit/card-${fingerprint(html + settings)}.html`;
    latest = { key, card: { uri, name: "card", html, prefersBorder: true } };
  }
  return { ...latest.card, ...sandbox };
}

/** FNV-1a. It only has to tell one edition of the page from another. */
function fingerprint(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text)) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  }
  return hash.toString(16).padStart(16, "0");
}
