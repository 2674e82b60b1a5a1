import {
  type CallToolResult,
  type ClientCapabilities,
  type InputRequiredResult,
  isInputRequiredResult,
} from "@modelcontextprotocol/server";
import type { Awaitable } from "../../base/awaitable.ts";
import { CONFIRM_TOOL } from "../../contract/card-manifest.ts";
import { type ChatKitError, toChatKitError } from "../../contract/error.ts";
import type { AuthInfo, CallOptions } from "../../contract/kit.ts";
import { withLinkForFiles } from "../../contract/model/confirmation.ts";
import { failureResult, type ToolResult } from "../../contract/tool-result.ts";
import type { CallResult } from "../../contract/wire.ts";
import { bearerChallenge, needsChallenge } from "../hosting/challenge.ts";
import { challengeMeta } from "./challenge.ts";
import { canElicit, drawsCards } from "./client.ts";
import { runForCard, runForModel } from "./confirm/ask-person.ts";
import { confirmedCall } from "./confirm/card-tool.ts";
import type { Answer, AskNow } from "./confirm/form.ts";
import type { ServedKit } from "./served-kit.ts";
import type { ToolOutput } from "./tool-set.ts";

/** One `tools/call`, whether the SDK or `readPlainRequest` parsed it. */
export interface ToolCall {
  name: string;
  args: unknown;
  /** Finds the caller. If it throws, the call is refused. */
  auth(): Awaitable<AuthInfo | undefined>;
  /** What the client has declared, as far as that is known. */
  client: ClientCapabilities | undefined;
  options: CallOptions;
  /** How to ask a legacy client. A modern one is asked in the result. */
  askNow?: AskNow;
  /** The person's answer, if a modern client repeats this call after a question. */
  answer?: Answer;
  /** Returns a task to send instead of the result, if the call has started a long job. */
  asTask?(result: CallResult): Promise<CallToolResult> | undefined;
  /** The challenge for a refusal that signing in could fix. The default is a plain bearer challenge. */
  challenge?(error: ChatKitError): Awaitable<string | undefined>;
}

/** Runs a tool. Every refusal is a result that the model can read, never a protocol error. */
export async function callTool(
  kit: ServedKit,
  call: ToolCall,
): Promise<CallToolResult | InputRequiredResult> {
  const { tools, schemas, format, links } = kit;
  const { client, options, askNow, answer } = call;
  const isFromCard = kit.confirmsOnCards && call.name === CONFIRM_TOOL;
  let { name, args } = call;
  let auth: AuthInfo | undefined;
  const finish = (result: ToolResult): ToolResult =>
    format.finish(schemas && drawsCards(client) ? schemas.attach(result, name, args) : result);
  const run = (args: unknown): Promise<ToolOutput> => tools.run(name, args, auth, options);
  try {
    auth = await call.auth();
    if (isFromCard) ({ name, args } = confirmedCall(args, drawsCards(client)));
    const form = canElicit(client) ? { askNow, answer } : undefined;
    const hasCard = kit.confirmsOnCards && drawsCards(client) && kit.hasCard(name);
    const output = await (isFromCard
      ? runForCard(args, run)
      : links.confirmBy === "model"
      ? run(args)
      : runForModel(links, { name, args, options, form, hasCard }, run));
    if (isInputRequiredResult(output)) {
      return output;
    }
    return call.asTask?.(output.result) ?? finish(await format.success(output));
  } catch (thrown) {
    const error = withLinkForFiles(links, name, args, toChatKitError(thrown));
    const result = finish(failureResult(error));
    if (!needsChallenge(error)) return result;
    const challenge = await call.challenge?.(error) ?? bearerChallenge(error, { granted: auth?.scopes });
    return { ...result, _meta: { ...result._meta, ...challengeMeta(challenge, error) } };
  }
}
