import type { JSONRPCMessage, Tool } from "@modelcontextprotocol/server";
import { jsonReply, jsonTextReply, type Reply } from "../host/exchange.ts";

/** A response as an HTTP reply. A list of tools is large and they never change, so each is written once. */
export function messageReply(message: JSONRPCMessage): Reply {
  if (!("result" in message) || !Array.isArray(message.result.tools)) return jsonReply(200, message);
  // In a caller's text, such as the id, these quotes would be escaped.
  const [before, after] = JSON.stringify({ ...message, result: { ...message.result, tools: [] } })
    .split('"tools":[]');
  return jsonTextReply(200, `${before}"tools":[${message.result.tools.map(textOf).join()}]${after}`);
}

/** The SDK answers a batch with an event stream, whatever was asked for. This gives its responses as JSON. */
export async function batchReply(stream: ReadableStream<Uint8Array>): Promise<Reply> {
  const messages: JSONRPCMessage[] = (await new Response(stream).text()).split("\n")
    .filter((line) => line.startsWith("data: {"))
    .map((line) => JSON.parse(line.slice("data: ".length)));
  return jsonReply(200, messages.filter((message) => !("method" in message)));
}

const texts = new WeakMap<Tool, string>();

function textOf(tool: Tool): string {
  let text = texts.get(tool);
  if (!text) texts.set(tool, text = JSON.stringify(tool));
  return text;
}
