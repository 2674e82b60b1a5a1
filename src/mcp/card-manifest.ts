import type { CallToolResult, ReadResourceResult } from "@modelcontextprotocol/server";
import { fieldsOf } from "../base/objects.ts";
import {
  type CardManifest,
  MANIFEST_META,
  MANIFEST_URI,
  resolveAction,
} from "../core/contract/card-manifest.ts";
import type { ErrorBody } from "../core/contract/error.ts";
import type { AuthInfo, CapabilityInfo, Kit } from "../core/contract/kit.ts";
import type { Action, ListEnvelope } from "../core/contract/wire.ts";
import type { ToolOptions } from "./options.ts";

/** What a server tells its cards of a kit's capabilities: never more than the caller may see. */
export interface CardSchemas {
  /** The caller's whole manifest. */
  manifest(auth: AuthInfo | undefined): Promise<CardManifest>;
  /** A result with the schemas that drawing it needs, for chat apps that do not let a card read resources. */
  attach(result: CallToolResult, tool: string, args: unknown): CallToolResult;
}

/** The schemas for the cards of a kit, or undefined if it has no cards. */
export function cardSchemas(kit: Kit, { card, fragments, tools }: ToolOptions): CardSchemas | undefined {
  if (!card && !fragments?.length) return undefined;
  const infoOf = (action: Pick<Action, "capability" | "args">): CapabilityInfo | undefined =>
    resolveAction((name) => kit.get(name), action);

  return {
    manifest: async (auth) => ({ version: 1, tools, capabilities: await kit.listFor(auth) }),
    attach(result, tool, args): CallToolResult {
      const called = infoOf({ capability: tool, args: fieldsOf(args) });
      if (!card && !called?.ui) return result;
      const body = result.structuredContent as Partial<ListEnvelope & ErrorBody>;
      const offered = [body.error ?? body, ...body.items ?? []]
        .flatMap((one) => one.allowed_next_actions ?? []).map(infoOf);
      // A refused capability may be hidden from this caller, so only its next actions are described.
      const drawn = result.isError ? undefined : called;
      const capabilities = [...new Set([drawn, ...offered])]
        .flatMap((info) => !info ? [] : info === drawn ? info : { ...info, output_schema: {} });
      return { ...result, _meta: { [MANIFEST_META]: { version: 1, tools, capabilities } } };
    },
  };
}

/** A manifest as the content of its resource. */
export function manifestContents(manifest: CardManifest): ReadResourceResult {
  return { contents: [{ uri: MANIFEST_URI, mimeType: "application/json", text: JSON.stringify(manifest) }] };
}
