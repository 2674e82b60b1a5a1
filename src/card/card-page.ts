import type { CardOptions } from "./default-card.ts";
import { escapeHtml, htmlDocument, messagesAttribute } from "./document.ts";
import { SCRIPT, STYLE } from "./generated/on-page.ts";
import { themeCss } from "./theme.ts";

/** Where a card's page finds its kit, and what stands above the card. */
export interface CardPageOptions extends CardOptions {
  /** The base of the kit's HTTP API, as the browser reaches it: `/api/kit`, or a whole address. */
  baseUrl: string | URL;
  /** A bearer token, written into the page: serve that to its owner alone. Without one, cookies sign in. */
  token?: string;
  /** The page's title. */
  title?: string;
  /** Links beside the title, such as to the rest of your product. */
  links?: readonly { title: string; href: string; current?: boolean }[];
}

/** The HTML of the default card as a web page. It starts from the lists that the caller may see. */
export function cardPage({ baseUrl, token, title, links = [], theme, messages }: CardPageOptions): string {
  const anchors = links.map(({ title, href, current }) =>
    `<a href="${address("link", href)}"${current ? ' aria-current="page"' : ""}>${escapeHtml(title)}</a>`
  );
  const nav = anchors.length ? `<nav aria-label="Site">${anchors.join("")}</nav>` : "";
  const header = title || nav ? `<header><strong>${escapeHtml(title ?? "")}</strong>${nav}</header>` : "";
  const signIn = token ? ` data-token="${escapeHtml(token)}"` : "";
  return htmlDocument({
    title: title ?? "Records",
    policy: ";connect-src *",
    style: STYLE + themeCss(theme),
    body: `${header}<main data-base-url="${address("baseUrl", baseUrl)}"${signIn}${
      messagesAttribute(messages)
    }></main>`,
    script: SCRIPT,
  });
}

/** A path or a web address, as an attribute's value. */
function address(what: string, value: string | URL): string {
  const text = value instanceof URL ? value.href : value;
  const base = "http://localhost";
  if (
    typeof text === "string" && URL.canParse(text, base) && /^https?:$/.test(new URL(text, base).protocol)
  ) {
    return escapeHtml(text);
  }
  throw new TypeError(
    `Cannot make the page: the ${what} ${JSON.stringify(text)} is no path or http(s) address`,
  );
}
