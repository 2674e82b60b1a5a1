import type { CallToolResult, ClientCapabilities, InputRequiredResult } from "@modelcontextprotocol/server";
import type { Awaitable } from "../../base/awaitable.ts";
import { type ChatKitError, toChatKitError } from "../../contract/error.ts";
import type { AuthInfo, CallOptions } from "../../contract/kit.ts";
import { failureResult, type ToolResult } from "../../contract/tool-result.ts";
import type { CallResult } from "../../contract/wire.ts";
import { bearerChallenge, needsChallenge } from "../hosting/challenge.ts";
import { challengeMeta } from "./challenge.ts";
import { canElicit, mayDrawCards } from "./client.ts";
import { type PersonsAnswer, questionFor, withPersonsAnswer } from "./elicit.ts";
import type { ServedKit } from "./served-kit.ts";

/** One `tools/call`, whether the SDK or `readPlainRequest` parsed it. */
export interface ToolCall {
  name: string;
  args: unknown;
  /** Finds the caller. If it throws, the call is refused. */
  auth(): Awaitable<AuthInfo | undefined>;
  /** The client's capabilities. They are unknown for a legacy client on stateless HTTP. */
  client: ClientCapabilities | undefined;
  options: CallOptions;
  /** The person's answer, if this call is repeated after a question. */
  answer?: PersonsAnswer;
  /** Returns a task to send instead of the result, if the call has started a long job. */
  asTask?(result: CallResult): Promise<CallToolResult> | undefined;
  /** The challenge for a refusal that signing in could fix. The default is a plain bearer challenge. */
  challenge?(error: ChatKitError): Awaitable<string | undefined>;
}

/** Runs a tool. Every refusal is a result that the model can read, never a protocol error. */
export async function callTool(
  { tools, schemas, format }: ServedKit,
  call: ToolCall,
): Promise<CallToolResult | InputRequiredResult> {
  const { name, client } = call;
  const finish = (result: ToolResult): ToolResult =>
    format.finish(schemas && mayDrawCards(client) ? schemas.attach(result, name, call.args) : result);
  let auth: AuthInfo | undefined;
  try {
    const args = canElicit(client) ? withPersonsAnswer(call.args, call.answer) : call.args;
    auth = await call.auth();
    const output = await tools.run(name, args, auth, call.options);
    return call.asTask?.(output.result) ?? finish(await format.success(output));
  } catch (thrown) {
    const error = toChatKitError(thrown);
    const question = canElicit(client) && questionFor(error, name);
    if (question) return question;
    const result = finish(failureResult(error));
    if (!needsChallenge(error)) return result;
    const challenge = await call.challenge?.(error) ?? bearerChallenge(error, { granted: auth?.scopes });
    return { ...result, _meta: { ...result._meta, ...challengeMeta(challenge, error) } };
  }
}
