import {
  inputRequired,
  type InputRequiredResult,
  inputResponse,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { argumentsObject } from "../core/contract/arguments.ts";
import { ChatKitError, confirmationOf } from "../core/contract/error.ts";

const QUESTION = "confirm";

/**
 * The arguments with the person's token in place of any that the model sent. Throws where they said no.
 *
 * The token travels as the request's state. It is a digest of the question, so an answer that comes
 * without it, or with that of another question, confirms nothing, and no instance needs a key to check it.
 */
export function withPersonsAnswer(sent: unknown, { mcpReq }: ServerContext): unknown {
  const args = argumentsObject(sent);
  if (!args) return sent;
  const answer = inputResponse(mcpReq.inputResponses, QUESTION);
  if (answer.kind === "elicit" && answer.action !== "accept") {
    const kind = answer.action === "decline" ? "declined" : "cancelled";
    const message = `The person ${kind}, so nothing was done. Do not try again unless they ask.`;
    throw new ChatKitError("FORBIDDEN", message, { kind });
  }
  const token = answer.kind === "elicit" ? mcpReq.requestState() : undefined;
  const { confirm_token: _, ...rest } = args;
  return typeof token === "string" ? { ...rest, confirm_token: token } : rest;
}

/** The question for the person, where an error asks for confirmation of this very tool. */
export function questionFor(error: ChatKitError, tool: string): InputRequiredResult | undefined {
  const repeat = confirmationOf(error);
  if (repeat?.capability !== tool) return undefined;
  const question = inputRequired.elicit({
    message: error.message,
    requestedSchema: { type: "object", properties: {} },
  });
  return inputRequired({
    inputRequests: { [QUESTION]: question },
    requestState: repeat.args.confirm_token as string,
  });
}
