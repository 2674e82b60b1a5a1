import type { CardOptions } from "./default-card.ts";
import { escapeHtml, htmlDocument, messagesAttribute } from "./document.ts";
import { SCRIPT, STYLE } from "./generated/on-page.ts";
import { themeCss } from "./theme.ts";

/** The options of `cardPage`. */
export interface CardPageOptions extends Pick<CardOptions, "theme" | "messages"> {
  /**
   * The base URL of the kit's HTTP API, as the browser reaches it: a path such as `/api/kit`, or an absolute
   * URL.
   */
  baseUrl: string | URL;
  /**
   * A bearer token. It is written into the HTML, so serve the page only to the token's owner. Without a
   * token, the page sends cookies.
   */
  token?: string;
  /** The page's title. */
  title?: string;
  /** Links beside the title, such as to the rest of your product. */
  links?: readonly { title: string; href: string; current?: boolean }[];
}

/**
 * Returns the HTML of the default card as a web page. The page opens with the lists that the caller may see.
 *
 * @example
 * ```ts
 * import { cardPage } from "@afford/chat-kit/card";
 *
 * const html = cardPage({ baseUrl: "/api/kit", title: "Expense desk" });
 * const response = new Response(html, { headers: { "content-type": "text/html; charset=utf-8" } });
 * ```
 */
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

/** Checks that a value is a path or an http(s) URL, and escapes it for an attribute. */
function address(what: string, value: string | URL): string {
  const text = value instanceof URL ? value.href : value;
  const base = "http://localhost";
  if (
    typeof text === "string" && URL.canParse(text, base) && /^https?:$/.test(new URL(text, base).protocol)
  ) {
    return escapeHtml(text);
  }
  throw new TypeError(
    `Cannot make the page: the ${what} ${JSON.stringify(text)} is not a path or an http(s) URL`,
  );
}
