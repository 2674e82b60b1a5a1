import { createMcpFetchHandler, serveKitStdio } from "@afford/chat-kit/mcp";
import { AUTH, HOST, ordersKit } from "./kit.mjs";

export function http({ tools }) {
  return { fetch: createMcpFetchHandler(ordersKit(tools), HOST) };
}

export function stdio({ tools }) {
  serveKitStdio(ordersKit(tools), { ...HOST, auth: AUTH });
}
