import type { Awaitable } from "../../base/awaitable.ts";
import { describeError } from "../../contract/describe.ts";
import { toChatKitError } from "../../contract/error.ts";
import type { AuthInfo, CapabilityInfo, Kit } from "../../contract/kit.ts";
import { servedAuthFor } from "../../contract/served-auth.ts";
import {
  type BulkEnvelope,
  type CallResult,
  type ErrorBody,
  type ErrorCode,
  isAllRefused,
} from "../../contract/wire.ts";

/** The options of `toAiSdkTools` and `toAgentTools`. */
export interface AgentOptions<Ctx> {
  /** The caller: fixed, or from the context that the runtime passes to each tool. */
  auth?: AuthInfo | ((ctx: Ctx) => Awaitable<AuthInfo | undefined>);
  /** The capabilities to offer, such as `await kit.listFor(auth)`. The default is all of them. */
  capabilities?: readonly CapabilityInfo[];
}

/**
 * What a tool returns. A refusal is returned for the model to read, and is never thrown. A bulk call in which every
 * record is refused is a refusal too. Its `data` is the envelope, with the first record's `error`.
 */
export type AgentResult =
  | {
    success: true;
    message: string;
    data: CallResult;
    artifact: { type: string; id: string; data: unknown };
  }
  | { success: false; error: ErrorCode; message: string; data: ErrorBody | ErrorBody & BulkEnvelope };

/** One tool call. Its id can't be an idempotency key, since some providers count from zero in each conversation. */
export interface ToolUse<Ctx> {
  name: string;
  input: unknown;
  ctx: Ctx;
  id: string;
  signal?: AbortSignal;
}

/** Runs a capability for an agent. */
export function runTool<Ctx>(kit: Kit, { auth }: AgentOptions<Ctx>, use: ToolUse<Ctx>): Promise<AgentResult> {
  const { name, input, ctx, signal } = use;
  return resultOf(kit, use, async () => {
    // Tools that find their caller in a context serve other people than the author.
    const caller = typeof auth === "function" ? servedAuthFor(kit)(await auth(ctx)) : auth;
    return await kit.call(name, input, caller, { surface: "agent", signal });
  });
}

/** Makes a call, and turns its envelope or its refusal into a tool's result. */
export async function resultOf(
  kit: Kit,
  { name, id }: { name: string; id: string },
  call: () => Promise<CallResult>,
): Promise<AgentResult> {
  try {
    const data = await call();
    const message = kit.describe(name, data);
    if (isAllRefused(data)) {
      const [{ error }] = (data as BulkEnvelope).refused;
      return { success: false, error: error.code, message, data: { ...data, error } };
    }
    const artifact = { type: data.resource, id, data: "items" in data ? data.items : data.data };
    return { success: true, message, data, artifact };
  } catch (thrown) {
    const data = toChatKitError(thrown).toJSON();
    return { success: false, error: data.error.code, message: describeError(data.error), data };
  }
}
