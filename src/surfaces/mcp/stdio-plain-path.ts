// Serves plain tool calls on stdio without the SDK, which costs more than most calls do.
import type { ClientCapabilities } from "@modelcontextprotocol/server";
import { fieldsOf } from "../../base/objects.ts";
import type { AuthInfo } from "../../contract/kit.ts";
import type { Drain } from "../hosting/drain.ts";
import { callTool } from "./call-tool.ts";
import { MODERN_VERSION } from "./messages.ts";
import { modernResult } from "./plain-path.ts";
import { type PlainRequest, readPlainRequest } from "./plain-request.ts";
import type { ServerSetup } from "./server.ts";

/** What the SDK has agreed with a client. It holds for the rest of the connection. */
export interface Agreement {
  era: PlainRequest["era"];
  /** What a legacy client declared when it connected. */
  legacyClient(): ClientCapabilities | undefined;
}

/** The calls of one connection that go round the SDK. */
export interface StdioPlainPath {
  /** Is told of the connection once the SDK has served a tool call on it. Until then no call is plain. */
  agreement?: Agreement;
  /** Starts a call if the message is a plain one, and returns whether it was. */
  take(message: unknown): boolean;
  /** Aborts a call, which then gets no response. */
  cancel(id: unknown, reason: unknown): void;
}

/** Creates the fast path of a connection. */
export function createStdioPlainPath(
  setup: ServerSetup,
  auth: AuthInfo | undefined,
  drain: Drain,
  write: (line: string) => Promise<void>,
): StdioPlainPath {
  const running = new Map<unknown, AbortController>();

  async function serve(
    { id, era, call }: PlainRequest,
    client: ClientCapabilities | undefined,
  ): Promise<void> {
    const controller = new AbortController();
    const [{ name, args, traceparent }, { signal }] = [call!, controller];
    running.set(id, controller);
    const options = { surface: "mcp", signal, traceparent, waitUntil: drain.track, closing: drain.closing };
    const result = await callTool(setup.kit, { name, args, auth: () => auth, client, options });
    running.delete(id);
    if (signal.aborted) return;
    const response = {
      jsonrpc: "2.0",
      id,
      result: era === "modern" ? modernResult(result, setup.info) : result,
    };
    await write(`${JSON.stringify(response)}\n`);
  }

  const path: StdioPlainPath = {
    take(message): boolean {
      if (!path.agreement || running.has(fieldsOf(message).id)) return false;
      const { era, legacyClient } = path.agreement;
      const legacy = era === "legacy" ? legacyClient() : undefined;
      const request = readPlainRequest(message, era === "modern" ? MODERN_VERSION : null, setup, legacy);
      if (request?.call) drain.track(serve(request, request.client ?? legacy));
      return !!request?.call;
    },
    cancel: (id, reason) => running.get(id)?.abort(reason),
  };
  return path;
}
