import { type Implementation, SERVER_INFO_META_KEY } from "@modelcontextprotocol/server";
import type { AuthInfo, CapabilityInfo } from "../../contract/kit.ts";
import type { EndpointContext } from "../hosting/endpoint.ts";
import { encodedJsonReply, type Incoming, jsonReply, type Reply } from "../hosting/exchange.ts";
import { callTool } from "./call-tool.ts";
import { createChallengeRouter } from "./challenge.ts";
import { drawsCards } from "./client.ts";
import type { LegacyClient } from "./install.ts";
import type { PlainRequest } from "./plain-request.ts";
import type { ServerSetup } from "./server.ts";

/** Serves a plain request with the same response that the SDK would send. */
export type PlainPath = (
  incoming: Incoming,
  request: PlainRequest,
  auth: AuthInfo | undefined,
  legacy: LegacyClient,
) => Promise<Reply>;

interface EncodedList {
  era: PlainRequest["era"];
  hasCards: boolean;
  tools: CapabilityInfo[];
  /** The JSON of the result. */
  bytes: Uint8Array;
}

/** Callers with the same role see the same tools, so a few lists serve most requests. */
const MAX_CACHED_LISTS = 8;

const encoder = new TextEncoder();
const CLOSING_BRACE = encoder.encode("}");

/**
 * Creates the fast path. It avoids creating an SDK server, which costs several times as much as the call
 * itself.
 */
export function createPlainPath({ kit, info }: ServerSetup, context: EndpointContext): PlainPath {
  const cachedLists: EncodedList[] = [];

  function encodeList(era: PlainRequest["era"], hasCards: boolean, tools: CapabilityInfo[]): Uint8Array {
    const cached = cachedLists.find((list) =>
      list.era === era && list.hasCards === hasCards && haveSameItems(list.tools, tools)
    );
    if (cached) return cached.bytes;
    const list = kit.listOf(tools, hasCards);
    const result = era === "modern" ? modernResult({ ...list, ttlMs: 0, cacheScope: "private" }, info) : list;
    const bytes = encoder.encode(JSON.stringify(result));
    if (cachedLists.unshift({ era, hasCards, tools: [...tools], bytes }) > MAX_CACHED_LISTS) {
      cachedLists.pop();
    }
    return bytes;
  }

  return async (incoming, { id, era, call, ...request }, auth, legacy) => {
    const { client, askNow } = era === "legacy" ? legacy : { client: request.client, askNow: undefined };
    if (!call) {
      const result = encodeList(era, drawsCards(client), await kit.tools.listFor(auth));
      const opening = encoder.encode(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":`);
      return encodedJsonReply([opening, result, CLOSING_BRACE]);
    }
    const { name, args, traceparent } = call;
    const options = context.callOptions(incoming, { surface: "mcp", traceparent });
    const { challenge, decideStatus } = createChallengeRouter(incoming, context);
    const result = await callTool(kit, { name, args, auth: () => auth, client, askNow, options, challenge });
    const refusal = decideStatus();
    if (refusal) throw refusal;
    return jsonReply(200, {
      jsonrpc: "2.0",
      id,
      result: era === "modern" ? modernResult(result, info) : result,
    });
  };
}

/** A result with the fields that the SDK adds for a modern client. */
export function modernResult(
  result: Record<string, unknown> & { _meta?: object },
  info: Implementation,
): object {
  return { resultType: "complete", ...result, _meta: { ...result._meta, [SERVER_INFO_META_KEY]: info } };
}

function haveSameItems(a: unknown[], b: unknown[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}
