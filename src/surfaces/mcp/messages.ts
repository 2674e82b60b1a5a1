import { INVALID_REQUEST, PARSE_ERROR, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { fieldsOf, isObject } from "../../base/objects.ts";
import { argumentsObject } from "../../contract/arguments.ts";
import { describeError } from "../../contract/describe.ts";
import { ChatKitError, toChatKitError } from "../../contract/error.ts";

/** The first "modern" version of the protocol. The SDK calls all earlier versions "legacy". */
export const MODERN_VERSION = "2026-07-28";

/** The media type of a reply that has several messages. */
export const EVENT_STREAM = "text/event-stream";

/** The first of the codes that JSON-RPC leaves for a server's own errors. */
const SERVER_ERROR = -32000;

/** Whether a message that has not been validated yet says that it is a `tools/call`. */
export function isToolCall(message: unknown): message is { params: Record<string, unknown> } {
  return isObject(message) && message.method === "tools/call" && isObject(message.params);
}

/** Reads arguments that came as null or as JSON text, which the SDK would refuse before the kit saw them. */
export function normalizeArguments(message: unknown): void {
  if (!isToolCall(message) || isObject(message.params.arguments)) return;
  message.params.arguments = argumentsObject(message.params.arguments) ?? message.params.arguments;
}

/** The id of a message that has not been validated yet, or null if it has none that JSON-RPC allows. */
export function requestIdOf(message: unknown): string | number | null {
  const { id } = fieldsOf(message);
  return typeof id === "string" || typeof id === "number" ? id : null;
}

/** The trace context in a request's `_meta`. */
export function traceparentOf(meta: Record<string, unknown> | undefined): string | undefined {
  return typeof meta?.traceparent === "string" ? meta.traceparent : undefined;
}

/** Runs code whose thrown message the SDK would otherwise send to the client. */
export async function hideThrownMessage<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (thrown) {
    const { error } = toChatKitError(thrown).toJSON();
    throw new ProtocolError(ProtocolErrorCode.InternalError, describeError(error), error);
  }
}

/**
 * The refusal for whatever was thrown while a message was read. The SDK's parser throws errors of its own.
 */
export function unreadableMessage(thrown: unknown): ChatKitError {
  return ChatKitError.is(thrown) ? thrown : new ChatKitError("INVALID_INPUT", "The message is not JSON-RPC");
}

/** The JSON-RPC error for a message that was refused before any server saw it. */
export function rpcRefusal(error: ChatKitError, id: unknown = null): unknown {
  const code = rpcCodeOf(error);
  return { jsonrpc: "2.0", id, error: { code, message: error.message, data: error.toJSON().error } };
}

function rpcCodeOf({ code, kind }: ChatKitError): number {
  if (kind === "body_not_json") return PARSE_ERROR;
  return code === "INVALID_INPUT" ? INVALID_REQUEST : SERVER_ERROR;
}
