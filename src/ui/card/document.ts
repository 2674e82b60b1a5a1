import { type CardMessages, messagesJson } from "./messages.ts";

/** The parts of a card's HTML page. Only the title is escaped; the other parts are trusted markup. */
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

/** Escapes text for an element's content or a quoted attribute. */
export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

/** Returns the attribute of `<main>` from which the script reads the translations. */
export function messagesAttribute(messages: CardMessages | undefined): string {
  return messages === undefined ? "" : ` data-messages="${escapeHtml(messagesJson(messages))}"`;
}

/** Builds a self-contained HTML page. */
export function htmlDocument({ title, policy = "", style, body, script }: DocumentParts): string {
  return `<!doctype html><html lang="en"><head><meta charset="utf-8">` +
    `<meta name="viewport" content="width=device-width,initial-scale=1">` +
    `<meta http-equiv="Content-Security-Policy" content="${POLICY}${policy}">` +
    `<title>${escapeHtml(title)}</title><style>${style}</style></head>` +
    `<body>${body}<script type="module">${script}</script></body></html>`;
}
