import { type CardMessages, messagesJson } from "./messages.ts";

/** What a card's page is made of. All but the title is trusted markup. */
export interface DocumentParts {
  title: string;
  /** Directives of the content security policy, beyond those that allow the page's own content. */
  policy?: string;
  style: string;
  body: string;
  script: string;
}

const POLICY =
  "default-src 'none';script-src 'unsafe-inline';style-src 'unsafe-inline';img-src data:;media-src data:";

/** Text as HTML, for an element's content or a quoted attribute. */
export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

/** The attribute of `<main>` that the script reads the author's words from. */
export function messagesAttribute(messages: CardMessages | undefined): string {
  return messages === undefined ? "" : ` data-messages="${escapeHtml(messagesJson(messages))}"`;
}

/** One HTML file that needs no other. */
export function htmlDocument({ title, policy = "", style, body, script }: DocumentParts): string {
  return `<!doctype html><html lang="en"><head><meta charset="utf-8">` +
    `<meta name="viewport" content="width=device-width,initial-scale=1">` +
    `<meta http-equiv="Content-Security-Policy" content="${POLICY}${policy}">` +
    `<title>${escapeHtml(title)}</title><style>${style}</style></head>` +
    `<body>${body}<script type="module">${script}</script></body></html>`;
}
