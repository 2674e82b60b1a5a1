import type { ServerContext } from "@modelcontextprotocol/server";
import type { CallOptions } from "../../contract/kit.ts";

/** Sends progress as notifications, if the client asked for them. */
export function progressNotifier({ mcpReq }: ServerContext): CallOptions["onProgress"] {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let last: number | undefined;
  return ({ progress = Math.floor(last ?? 0) + 1, total, message, data }) => {
    // MCP requires the number to rise with each notification.
    last = last === undefined || progress > last ? progress : last + 0.001;
    return mcpReq.notify({
      method: "notifications/progress",
      params: {
        progressToken,
        progress: last,
        ...typeof total === "number" && { total },
        ...typeof message === "string" && { message },
        ...data !== undefined && { _meta: { "chat-kit/data": data } },
      },
    });
  };
}
