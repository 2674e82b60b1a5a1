import type { ReadResourceResult } from "@modelcontextprotocol/server";
import { fieldsOf } from "../../base/objects.ts";
import { type CardManifest, MANIFEST_URI, resolveAction } from "../../contract/card-manifest.ts";
import type { AuthInfo, Kit } from "../../contract/kit.ts";
import { type ToolResult, withCardSchemas } from "../../contract/tool-result.ts";
import type { ToolOptions } from "./options.ts";

/** Gives cards the schemas of a kit's capabilities. It includes only what the caller may see. */
export interface CardSchemas {
  /** The caller's whole manifest. */
  manifest(auth: AuthInfo | undefined): Promise<CardManifest>;
  /** Adds to a result the schemas that its card needs, if it has a card. */
  attach(result: ToolResult, tool: string, args: unknown): ToolResult;
}

/** The schemas for the cards of a kit, or undefined if it has no cards. */
export function cardSchemas(kit: Kit, { card, fragments, tools }: ToolOptions): CardSchemas | undefined {
  if (!card && !fragments?.length) return undefined;
  return {
    manifest: async (auth) => ({ version: 1, tools, capabilities: await kit.listFor(auth) }),
    attach(result, capability, args): ToolResult {
      const call = { capability, args: fieldsOf(args) };
      const isDrawn = card || resolveAction((name) => kit.get(name), call)?.ui;
      return isDrawn ? withCardSchemas(kit, result, call, tools) : result;
    },
  };
}

/** A manifest as the content of its resource. */
export function manifestContents(manifest: CardManifest): ReadResourceResult {
  return { contents: [{ uri: MANIFEST_URI, mimeType: "application/json", text: JSON.stringify(manifest) }] };
}
