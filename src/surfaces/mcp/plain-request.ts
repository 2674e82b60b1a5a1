// Decides which requests take the fast path, without the SDK. This file refuses nothing: a request that it
// does not recognise goes to the SDK. A differential test checks that both paths send the same response.
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  isSpecType,
  PROTOCOL_VERSION_META_KEY,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/server";
import { isObject } from "../../base/objects.ts";
import type { CapabilityInfo } from "../../contract/kit.ts";
import type { Incoming } from "../hosting/exchange.ts";
import { canElicit, supportsTasks } from "./client.ts";
import { MODERN_VERSION, traceparentOf } from "./messages.ts";
import type { ServedKit } from "./served-kit.ts";
import type { ServerSetup } from "./server.ts";

/** A well-formed `tools/call` or `tools/list` that needs no stream, no question and no task. */
export interface PlainRequest {
  id: string | number;
  era: "legacy" | "modern";
  /** What a modern client has declared. */
  client: ClientCapabilities | undefined;
  /** Undefined for `tools/list`. */
  call?: { name: string; args: unknown; traceparent?: string };
}

const MESSAGE_KEYS = ["jsonrpc", "id", "method", "params"];
const CALL_KEYS = ["name", "arguments", "_meta"];
const LIST_KEYS = ["_meta"];
const MODERN_META_KEYS: string[] = [
  PROTOCOL_VERSION_META_KEY,
  CLIENT_INFO_META_KEY,
  CLIENT_CAPABILITIES_META_KEY,
];

/**
 * Reads a request that the kit can serve without the SDK, and returns undefined for any other. `version` is the
 * protocol's, if the transport names one. `legacyClient` is for a transport on which only the SDK can ask that client.
 */
export function readPlainRequest(
  body: unknown,
  version: string | null,
  { kit, servesLegacy }: ServerSetup,
  legacyClient?: ClientCapabilities,
): PlainRequest | undefined {
  if (!hasOnlyKeys(body, MESSAGE_KEYS)) return undefined;
  const { jsonrpc, id, method, params = {} } = body;
  if (jsonrpc !== "2.0" || !isRequestId(id)) return undefined;
  if (method !== "tools/call" && method !== "tools/list") return undefined;
  if (!hasOnlyKeys(params, method === "tools/call" ? CALL_KEYS : LIST_KEYS)) return undefined;
  const { name, arguments: args, _meta: meta = {} } = params;
  if (!isObject(meta)) return undefined;

  const era = eraOf(version, meta);
  if (!era || era === "legacy" && !servesLegacy) return undefined;
  const client = meta[CLIENT_CAPABILITIES_META_KEY] as ClientCapabilities | undefined; // `eraOf` checked it
  if (method === "tools/list") return { id, era, client };

  if (typeof name !== "string" || !isArguments(args)) return undefined;
  const capability = kit.tools.capabilityOf(name, args);
  if (!capability || needsSdk(kit, capability, client ?? legacyClient)) return undefined;
  return { id, era, client, call: { name, args, traceparent: traceparentOf(meta) } };
}

/** Reads a plain request over HTTP, where a modern one repeats its method and its tool in headers. */
export function readPlainHttpRequest(
  incoming: Incoming,
  body: unknown,
  setup: ServerSetup,
): PlainRequest | undefined {
  const request = readPlainRequest(body, incoming.header("mcp-protocol-version"), setup);
  if (request?.era !== "modern") return request;
  const { call } = request;
  const isSame = incoming.header("mcp-method") === (call ? "tools/call" : "tools/list") &&
    (!call || incoming.header("mcp-name") === call.name);
  return isSame ? request : undefined;
}

/** Whether this client's call of a capability may end in something other than a finished result. */
function needsSdk(
  { jobs }: ServedKit,
  capability: CapabilityInfo,
  client: ClientCapabilities | undefined,
): boolean {
  return !!capability.confirms && canElicit(client) || supportsTasks(client) && !!jobs?.mayStart(capability);
}

/** The era of a request, if its version and its `_meta` are valid and agree. */
function eraOf(version: string | null, meta: Record<string, unknown>): PlainRequest["era"] | undefined {
  const protocolKeys = Object.keys(meta).filter(isProtocolKey);
  if (version !== MODERN_VERSION) {
    const isSupported = version === null || SUPPORTED_PROTOCOL_VERSIONS.includes(version);
    return isSupported && protocolKeys.length === 0 ? "legacy" : undefined;
  }
  const clientInfo = meta[CLIENT_INFO_META_KEY];
  const isValid = protocolKeys.every((key) => MODERN_META_KEYS.includes(key)) &&
    meta[PROTOCOL_VERSION_META_KEY] === version &&
    isSpecType.ClientCapabilities(meta[CLIENT_CAPABILITIES_META_KEY]) &&
    (clientInfo === undefined || isSpecType.Implementation(clientInfo));
  return isValid ? "modern" : undefined;
}

/** Whether a key of `_meta` means something to the SDK. Chat apps add keys of their own, which it ignores. */
function isProtocolKey(key: string): boolean {
  return key === "progressToken" || key.startsWith("io.modelcontextprotocol/");
}

function hasOnlyKeys(value: unknown, keys: string[]): value is Record<string, unknown> {
  return isObject(value) && Object.keys(value).every((key) => keys.includes(key));
}

function isRequestId(id: unknown): id is string | number {
  return typeof id === "string" || Number.isSafeInteger(id);
}

/** The SDK drops a `__proto__` key before the kit sees it. */
function isArguments(args: unknown): args is Record<string, unknown> | undefined {
  return args === undefined || isObject(args) && !Object.hasOwn(args, "__proto__");
}
