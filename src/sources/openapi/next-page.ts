// Turns a `Link` header's next page into arguments. The link itself is never requested, so it can't send the author's
// headers elsewhere, and a caller can still send only the parameters that the document declares.
import { parseJson } from "../../base/json.ts";
import { isObject } from "../../base/objects.ts";
import type { Argument } from "./arguments.ts";
import type { ApiResult } from "./response.ts";
import { scalar } from "./styles.ts";

/** A read that has been sent. */
export interface SentRead {
  capability: string;
  /** The operation's path, such as `/pets/{id}`. */
  path: string;
  url: string;
  parameters: Argument[];
  args: Record<string, unknown>;
}

const NOT_OFFERED =
  "There are more pages, but the API's document has no parameter that asks for the next one.";

/** Adds the next page to a result, if the response's `Link` header has one. */
export function withNextPage(result: ApiResult, header: string | null, read: SentRead): ApiResult {
  const link = nextLinkIn(header ?? "");
  if (link === undefined || !URL.canParse(link, read.url)) return result;
  const [sent, next] = [new URL(read.url), new URL(link, read.url)];
  if (next.href === sent.href) return result;

  const args = { ...read.args };
  let hasMoved = false;
  for (const parameter of read.parameters) {
    const { name, required } = parameter;
    const [before, after] = [sent, next].map((url) => textsIn(url, parameter, read.path));
    if (JSON.stringify(before) === JSON.stringify(after)) continue;
    if (after.length) {
      args[name] = valueOf(after, parameter);
      hasMoved = true;
    } else if (!required && !isObject(args[name])) delete args[name];
  }
  return hasMoved
    ? { ...result, allowed_next_actions: [{ capability: read.capability, title: "Next page", args }] }
    : {
      ...result,
      attachments: [...result.attachments ?? [], { data: NOT_OFFERED, mimeType: "text/plain" }],
    };
}

/** The target of the link whose `rel` includes `next`, by RFC 8288. */
function nextLinkIn(header: string): string | undefined {
  let target: string | undefined;
  const tokens = /<([^<>]*)>|;\s*([\w*-]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^\s;,]*))/g;
  for (const [, url, name, quoted, bare] of header.matchAll(tokens)) {
    if (url !== undefined) target = url;
    else if (name.toLowerCase() === "rel" && /(^|\s)next(\s|$)/i.test(quoted ?? bare)) return target;
  }
}

/** What a URL gives to a parameter. A path counts only if it ends as the operation's path does. */
function textsIn(url: URL, { place, key }: Argument, path: string): string[] {
  if (place === "query") return url.searchParams.getAll(key);
  const template = path.split("/").slice(1);
  const segments = url.pathname.split("/").slice(-template.length);
  const matches = template.every((segment, at) => segment.includes("{") || segment === segments[at]);
  const text = place === "path" && matches && segments[template.indexOf(`{${key}}`)];
  // A link may spell the record's name in another way, so only a number is taken for a page.
  return text && /^\d+$/.test(text) ? [text] : [];
}

function valueOf(texts: string[], { style, types = [] }: Argument): unknown {
  const [text] = texts;
  if (style?.kind === "json") return parseJson(text) ?? text;
  if (types.includes("array")) return style?.explode ? texts : text.split(style?.delimiter ?? ",");
  const parsed = parseJson(text);
  const isExact = typeof parsed === "boolean" || typeof parsed === "number" && scalar(parsed) === text;
  return isExact && types.length && !types.includes("string") ? parsed : text;
}
