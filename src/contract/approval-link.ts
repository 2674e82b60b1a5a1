// The link on which a person approves a write. It grants nothing: the page makes the write as whoever opens it.
// The call is in the fragment, which a browser sends to no server. As base64 it passes through Markdown unharmed,
// and a link that was cut short can't be mistaken for one with fewer arguments.
import { fromBase64, toBase64 } from "../base/base64.ts";
import { isObject } from "../base/objects.ts";
import { isRandomKey } from "../base/random-key.ts";

const PREFIX = "#approve=";

/** The write that a link proposes. */
export interface Proposal {
  capability: string;
  args: Record<string, unknown>;
  /** The write's idempotency key, so that a link that is used twice writes once. */
  key: string;
  /** The arguments whose files the person must attach, since a link holds none. */
  files: string[];
  /** The `tenant_digest` of the refusal that the link was made from, if it had one. */
  tenant?: string;
}

/** The link to the page at `pageUrl` that proposes a write. */
export function approvalLink(pageUrl: string | URL, proposal: Proposal): string {
  const { capability, args, key, files, tenant } = proposal;
  const json = JSON.stringify([capability, tenant ? `${key}.${tenant}` : key, args, ...files]);
  const base64 = toBase64(new TextEncoder().encode(json));
  return new URL(PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", ""), pageUrl).href;
}

/** Whether a URL, or its fragment, is that of an approval link, whole or not. */
export function isApprovalLink(url: string): boolean {
  return url.includes(PREFIX);
}

/** Reads a link's fragment, which anyone may have written. Undefined if it is damaged. */
export function proposalOf(fragment: string): Proposal | undefined {
  // A link that is copied from a sentence often takes the full stop or the bracket with it.
  const base64 = /^[\w-]*/.exec(fragment.slice(PREFIX.length))![0].replaceAll("-", "+").replaceAll("_", "/");
  try {
    const [capability, keyAndTenant, args, ...files] = JSON.parse(
      new TextDecoder().decode(fromBase64(base64)),
    );
    const [key, tenant] = keyAndTenant.split(".");
    const isWhole = typeof capability === "string" && isRandomKey(key) && isObject(args);
    return isWhole ? { capability, args, key, files: files.map(String), tenant } : undefined;
  } catch {
    return undefined;
  }
}
