import type {
  CallToolResult,
  InputRequiredResult,
  Server,
  ServerContext,
} from "@modelcontextprotocol/server";
import type { Awaitable } from "../base/awaitable.ts";
import { type ChatKitError, toChatKitError } from "../core/contract/error.ts";
import type { AuthInfo, CallOptions, Kit } from "../core/contract/kit.ts";
import type { CardSchemas } from "./card-manifest.ts";
import { canElicit } from "./client.ts";
import { questionFor, withPersonsAnswer } from "./elicit.ts";
import { failureResult, successResult } from "./tool-result.ts";

/** One `tools/call`, and where it arrived. */
export interface ToolCall {
  name: string;
  args: unknown;
  server: Server;
  context: ServerContext;
  auth(): Awaitable<AuthInfo | undefined>;
  schemas: CardSchemas | undefined;
  /** The `_meta` that the host adds to a refusal. */
  refusalMeta?(error: ChatKitError): Promise<Record<string, unknown> | undefined>;
}

/** Runs a tool. Every refusal is a result that the model can read, never a protocol error. */
export async function callTool(
  kit: Pick<Kit, "call" | "describe">,
  call: ToolCall,
): Promise<CallToolResult | InputRequiredResult> {
  const { name, server, context } = call;
  const { _meta, signal } = context.mcpReq;
  const elicits = canElicit(server, context);
  const forCards = (result: CallToolResult): CallToolResult => call.schemas?.attach(result, call) ?? result;
  try {
    const args = elicits ? withPersonsAnswer(call.args, context) : call.args;
    const result = await kit.call(name, args, await call.auth(), {
      surface: "mcp",
      signal,
      traceparent: typeof _meta?.traceparent === "string" ? _meta.traceparent : undefined,
      onProgress: notifier(context),
    });
    return forCards(successResult(result, kit.describe(name, result)));
  } catch (thrown) {
    const error = toChatKitError(thrown);
    const meta = await call.refusalMeta?.(error);
    if (meta) return { ...failureResult(error), _meta: meta };
    return elicits && questionFor(error, name) || forCards(failureResult(error));
  }
}

/** Sends progress as notifications, if the client asked for them. */
function notifier({ mcpReq }: ServerContext): CallOptions["onProgress"] {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let last: number | undefined;
  return ({ progress = Math.floor(last ?? 0) + 1, total, message, data }) => {
    // MCP has the number rise with each notification.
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
