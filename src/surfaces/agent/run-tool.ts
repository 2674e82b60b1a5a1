import type { Awaitable } from "../../base/awaitable.ts";
import { describeError } from "../../contract/describe.ts";
import { toChatKitError } from "../../contract/error.ts";
import type { AuthInfo, CapabilityInfo, Kit } from "../../contract/kit.ts";
import { startMemoryWorker } from "../../contract/memory-worker.ts";
import {
  askElsewhere,
  checkConfirmOptions,
  type ConfirmOptions,
  type LinkSetting,
  onlyAsks,
  questionAlone,
  questionIn,
  withLinkForFiles,
  withPersonsToken,
} from "../../contract/model/confirmation.ts";
import { infoForModel, kitForModel } from "../../contract/model/model-kit.ts";
import { servedAuthFor } from "../../contract/served-auth.ts";
import {
  type BulkEnvelope,
  type CallResult,
  type ErrorBody,
  type ErrorCode,
  isAllRefused,
} from "../../contract/wire.ts";
import { checkSpelling } from "../../schema/check-spelling.ts";

/** The options of `toAiSdkTools` and `toAgentTools`. */
export interface AgentOptions<Ctx> extends ConfirmOptions {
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

/** What the tools of one agent share. */
export interface AgentKit<Ctx> {
  /** The capabilities to offer, as the model sees them. */
  capabilities: CapabilityInfo[];
  /** Runs one of them. Never rejects. */
  run(use: ToolUse<Ctx>): Promise<AgentResult>;
}

/** Prepares a kit for an agent whose runtime can't ask a person. Throws a TypeError if the options are wrong. */
export function prepareAgent<Ctx>(source: Kit, options: AgentOptions<Ctx>): AgentKit<Ctx> {
  const action = "create the agent's tools";
  checkSpelling(action, options, ["confirmBy", "approvalUrl"]);
  checkConfirmOptions(action, options);
  startMemoryWorker(source);
  const { auth, approvalUrl, confirmBy, capabilities = source.list() } = options;
  const kit = kitForModel(source, options);
  const links: LinkSetting = { kit: source, approvalUrl, capabilityOf: kit.get, asTool: (action) => action };

  async function call({ name, input, ctx, signal }: ToolUse<Ctx>): Promise<CallResult> {
    // Tools that find their caller in a context serve other people than the author.
    const caller = typeof auth === "function" ? servedAuthFor(source)(await auth(ctx)) : auth;
    const send = (args: unknown): Promise<CallResult> =>
      kit.call(name, args, caller, { surface: "agent", signal })
        .catch((thrown) => Promise.reject(withLinkForFiles(links, name, args, toChatKitError(thrown))));
    if (confirmBy === "model") return await send(input);
    try {
      return await send(withPersonsToken(input));
    } catch (thrown) {
      const question = questionIn(thrown);
      if (!question) throw thrown;
      throw onlyAsks(input) ? questionAlone(question) : askElsewhere(links, question);
    }
  }

  return {
    capabilities: capabilities.map((info) => infoForModel(info, options)),
    run: (use) => resultOf(kit, use, () => call(use)),
  };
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
