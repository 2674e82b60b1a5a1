// The page's own files, and the cards for its frame.
import type { Fragment } from "../../contract/fragment.ts";
import type { Reply } from "../../surfaces/hosting/exchange.ts";
import { errorText } from "./error-text.ts";
import { SCRIPT, STYLE } from "./generated/page.ts";

const PAGE = `<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1"><title>chat-kit workbench</title>
<link rel="icon" href="data:,"><link rel="stylesheet" href="/page.css"></head>
<body><main></main><script type="module" src="/page.js"></script></body></html>`;

// No other page may frame this one, because it could trick the author into pressing its buttons.
const PAGE_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'";

const FILES = new Map([
  ["/", ["text/html", PAGE]],
  ["/page.js", ["text/javascript", SCRIPT]],
  ["/page.css", ["text/css", STYLE]],
]);

/** One of the page's files, if the path names one. */
export function pageFile(path: string): Reply | undefined {
  const file = FILES.get(path);
  return file && reply(200, file[0], file[1], PAGE_POLICY);
}

/**
 * Serves a card under the content security policy that MCP Apps requires of a chat app: the card can reach
 * only the origins that it declares.
 */
export async function cardFile(cards: Fragment[], uri: string): Promise<Reply> {
  const card = cards.find((one) => one.uri === uri);
  const { resourceDomains = [], connectDomains = [], frameDomains = [], baseUriDomains = [] } = card?.csp ??
    {};
  const policy = Object.entries({
    "default-src": [],
    "script-src": ["'unsafe-inline'", ...resourceDomains],
    "style-src": ["'unsafe-inline'", ...resourceDomains],
    "img-src": ["data:", ...resourceDomains],
    "media-src": ["data:", ...resourceDomains],
    "font-src": resourceDomains,
    "connect-src": connectDomains,
    "frame-src": frameDomains,
    "base-uri": baseUriDomains,
    "frame-ancestors": ["'self'"],
    "sandbox": ["allow-scripts"],
  }).map(([directive, sources]) => `${directive} ${sources.join(" ") || "'none'"}`).join("; ");

  if (!card) return reply(404, "text/plain", `There is no card ${uri}. Export it in \`fragments\`.`, policy);
  try {
    return reply(200, "text/html", typeof card.html === "string" ? card.html : await card.html(), policy);
  } catch (thrown) {
    return reply(500, "text/plain", `Cannot read the card ${uri}: ${errorText(thrown)}`, policy);
  }
}

function reply(status: number, type: string, body: string, policy: string): Reply {
  const headers = {
    "content-type": `${type}; charset=utf-8`,
    "content-security-policy": policy,
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
  };
  return { status, headers, body };
}
