import {
  ProtocolError,
  ProtocolErrorCode,
  type ReadResourceResult,
  type Resource,
} from "@modelcontextprotocol/server";
import { pick } from "../base/objects.ts";
import { describeError } from "../core/contract/describe.ts";
import { toChatKitError } from "../core/contract/error.ts";
import type { Fragment } from "../core/contract/fragment.ts";
import type { ToolOptions } from "./options.ts";

/** An MCP resource, and how to read it. */
export interface ServedResource {
  listing: Resource;
  read(): Promise<ReadResourceResult>;
}

const CARD_TYPE = "text/html;profile=mcp-app";

/** What a server that has cards adds to its capabilities. */
export const APPS_CAPABILITY = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: [CARD_TYPE] } } };

/** The resources that a kit is served with: its cards. Throws on a URI that no host would take. */
export function resourcesOf({ fragments = [], card }: ToolOptions): ServedResource[] {
  const cards = [...new Set(card ? [...fragments, card] : fragments)];
  for (const [index, { uri }] of cards.entries()) {
    if (!uri.startsWith("ui://") || cards.findIndex((other) => other.uri === uri) < index) {
      throw new TypeError(`Cannot serve the fragment "${uri}": each needs a ui:// URI of its own`);
    }
  }
  return cards.map(cardResource);
}

function cardResource(fragment: Fragment): ServedResource {
  const { uri, name, html } = fragment;
  const _meta = { ui: pick(fragment, ["csp", "permissions", "domain", "prefersBorder"]) };
  return {
    listing: { uri, name, mimeType: CARD_TYPE, _meta },
    read: async () => ({
      contents: [{
        uri,
        mimeType: CARD_TYPE,
        text: typeof html === "string" ? html : await guarded(html),
        _meta,
      }],
    }),
  };
}

/** Runs code whose thrown message the SDK would otherwise send to the client. */
export async function guarded<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (thrown) {
    const { error } = toChatKitError(thrown).toJSON();
    throw new ProtocolError(ProtocolErrorCode.InternalError, describeError(error), error);
  }
}
