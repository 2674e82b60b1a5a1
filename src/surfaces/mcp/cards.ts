import type { ReadResourceResult, ResourceMetadata } from "@modelcontextprotocol/server";
import { pick } from "../../base/objects.ts";
import { CARD_TYPE, type Fragment } from "../../contract/fragment.ts";
import { hideThrownMessage } from "./messages.ts";
import { APPS_EXTENSION_ID } from "./client.ts";
import type { ToolOptions } from "./options.ts";

/** A card as an MCP resource. */
export interface CardResource {
  name: string;
  uri: string;
  metadata: ResourceMetadata;
  /** Whether it draws the capabilities that have no card of their own. */
  isDefault: boolean;
  read(): Promise<ReadResourceResult>;
}

/** What a server that has cards adds to its capabilities. */
export const APPS_CAPABILITY = { extensions: { [APPS_EXTENSION_ID]: { mimeTypes: [CARD_TYPE] } } };

/** The cards that a kit is served with. Throws on a URI that no chat app would accept. */
export function cardResources({ fragments = [], card }: ToolOptions): CardResource[] {
  const cards = [...new Set(card ? [...fragments, card] : fragments)];
  for (const [index, { uri }] of cards.entries()) {
    if (!uri.startsWith("ui://") || cards.findIndex((other) => other.uri === uri) < index) {
      throw new TypeError(`Cannot serve the fragment "${uri}": each fragment needs a ui:// URI of its own`);
    }
  }
  return cards.map((fragment) => cardResource(fragment, fragment === card));
}

function cardResource(fragment: Fragment, isDefault: boolean): CardResource {
  const { uri, name, html } = fragment;
  const _meta = { ui: pick(fragment, ["csp", "permissions", "domain", "prefersBorder"]) };
  return {
    name,
    uri,
    metadata: { mimeType: CARD_TYPE, _meta },
    isDefault,
    read: async () => ({
      contents: [{
        uri,
        mimeType: CARD_TYPE,
        text: typeof html === "string" ? html : await hideThrownMessage(html),
        _meta,
      }],
    }),
  };
}
