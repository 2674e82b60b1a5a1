import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import type { AuthInfo, Kit } from "../contract/kit.ts";
import type { ToolOptions } from "../surfaces/mcp/options.ts";
import { createServer, prepareServer } from "../surfaces/mcp/server.ts";
import type { Payload } from "./payloads.ts";
import type { ToolResult } from "./results.ts";

/** Who a test client is, and how the kit is served to it. */
export interface TestClientOptions extends Omit<ToolOptions, "lint"> {
  /** The caller. */
  auth?: AuthInfo;
  /** Answers confirmations as a person would. Without it, such a call fails with CONFIRMATION_REQUIRED. */
  onConfirm?(question: string): "accept" | "decline" | "cancel";
}

/** The SDK's MCP client, wired to a kit in memory. */
export interface TestClient {
  /** The SDK's client, for any other request. It has listed the tools, so it checks results against their schemas. */
  mcp: Client;
  /** Calls a tool. */
  call(name: string, args?: Record<string, unknown>): Promise<ToolResult>;
  /** Calls a tool with a built payload, or follows a next action. */
  call(payload: Payload | { capability: string; args: Record<string, unknown> }): Promise<ToolResult>;
  /** Disconnects. */
  close(): Promise<void>;
}

/**
 * Connects a real MCP client to a kit, with no process or socket between them.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { createTestClient, expectEnvelope, expectRefusal } from "@afford/chat-kit/testing";
 *
 * declare const kit: Kit;
 *
 * const client = await createTestClient(kit, { auth: { token: "manager" }, onConfirm: () => "accept" });
 * const { state } = expectEnvelope(await client.call("expense_pay", { id: "e4" }));
 * expectRefusal(await client.call("expense_pay", { id: "e4" }), "ILLEGAL_TRANSITION");
 * await client.close();
 * ```
 */
export async function createTestClient(source: Kit, options: TestClientOptions = {}): Promise<TestClient> {
  const { auth, onConfirm } = options;
  const info = { name: "chat-kit-test", version: "0.0.0" };
  const setup = prepareServer(source, { ...options, ...info, lint: false });
  const mcp = new Client(info, { capabilities: onConfirm ? { elicitation: {} } : {} });
  if (onConfirm) {
    mcp.setRequestHandler("elicitation/create", ({ params }) => {
      const action = onConfirm(params.message);
      return action === "accept" ? { action, content: { confirm: true } } : { action };
    });
  }

  // If `principal` refuses the caller, the list is empty, so that a test can still check their calls.
  const visibleTools = await setup.kit.tools.listFor(auth).catch(() => []);
  const [clientSide, serverSide] = InMemoryTransport.createLinkedPair();
  await createServer(setup, { auth: () => auth }, visibleTools).connect(serverSide);
  await mcp.connect(clientSide);
  await mcp.listTools();

  return {
    mcp,
    call(
      target: string | Parameters<TestClient["call"]>[0],
      args?: Record<string, unknown>,
    ): Promise<ToolResult> {
      if (typeof target === "string") return mcp.callTool({ name: target, arguments: args });
      return mcp.callTool(
        "capability" in target ? { name: target.capability, arguments: target.args } : { ...target },
      );
    },
    close: () => mcp.close(),
  };
}
