import { INVALID_REQUEST, PARSE_ERROR, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { fieldsOf, isObject } from "../base/objects.ts";
import { argumentsObject } from "../core/contract/arguments.ts";
import { describeError } from "../core/contract/describe.ts";
import { type ChatKitError, toChatKitError } from "../core/contract/error.ts";

/** The version of the protocol that began its modern era. */
export const MODERN_VERSION = "2026-07-28";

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

/** The JSON-RPC error for a message that was refused before any server saw it. */
export function rpcRefusal(error: ChatKitError, id: unknown = null): unknown {
  const code = error.kind === "body_not_json"
    ? PARSE_ERROR
    : error.code === "INVALID_INPUT"
    ? INVALID_REQUEST
    : -32000;
  return { jsonrpc: "2.0", id, error: { code, message: error.message, data: error.toJSON().error } };
}
