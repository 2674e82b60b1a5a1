import type { AuthInfo, Kit } from "@afford/chat-kit";
import { toAiSdkAgent } from "@afford/chat-kit/agent";
import type { Fragment } from "@afford/chat-kit/mcp";
import {
  convertToModelMessages,
  type LanguageModel,
  pipeUIMessageStreamToResponse,
  stepCountIs,
  streamText,
  toUIMessageStream,
} from "ai";
// @ts-types="@types/express"
import type { RequestHandler } from "express";
import { closeLostApprovals } from "./lost-approvals.ts";

const INSTRUCTIONS = "You help a person with their company's expenses. They see a card for each tool " +
  "result, so don't repeat what it shows. Where a tool needs their approval, the page asks them for it.";

/** The AI SDK signs each approval request with this, so that a page can't make one up. Several servers must share one secret. */
const APPROVAL_SECRET = crypto.randomUUID();

/** The route that `useChat` posts to. It keeps nothing between requests. */
export function chatRoute(
  { kit, auth, card, model }: { kit: Kit; auth: AuthInfo; card: Fragment; model: LanguageModel },
): RequestHandler {
  return async (request, response) => {
    const { tools, toolApproval } = await toAiSdkAgent(kit, { auth, card });
    const messages = await convertToModelMessages(closeLostApprovals(request.body.messages), {
      tools,
      // A person may write a new message and leave a question unanswered.
      ignoreIncompleteToolCalls: true,
      // The page's only data part is a card's report of what the person did in it.
      convertDataPart: ({ data }) => ({ type: "text", text: String(data) }),
    });
    const { stream } = streamText({
      model,
      instructions: INSTRUCTIONS,
      messages,
      tools,
      toolApproval,
      stopWhen: stepCountIs(8),
      experimental_toolApprovalSecret: APPROVAL_SECRET,
    });
    await pipeUIMessageStreamToResponse({ response, stream: toUIMessageStream({ stream, tools }) });
  };
}
