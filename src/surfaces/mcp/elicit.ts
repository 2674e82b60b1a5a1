import {
  inputRequired,
  type InputRequiredResult,
  inputResponse,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { argumentsObject } from "../../contract/arguments.ts";
import { ChatKitError, confirmationOf } from "../../contract/error.ts";

const QUESTION = "confirm";

/** What the person said to a question. */
export interface PersonsAnswer {
  action: "accept" | "decline" | "cancel";
  /** The confirmation token that was sent with the question. */
  token: unknown;
}

/** The answer that a repeated call carries, if any. */
export function personsAnswerOf({ mcpReq }: ServerContext): PersonsAnswer | undefined {
  const response = inputResponse(mcpReq.inputResponses, QUESTION);
  return response.kind === "elicit" ? { action: response.action, token: mcpReq.requestState() } : undefined;
}

/**
 * Replaces any `confirm_token` that the model sent with the token of the person's answer. Throws if the
 * person said no.
 *
 * The token travels as the request's state. It is a digest of the question, so an answer with no token, or
 * with the token of another question, confirms nothing. Any instance can check the token without a shared
 * secret.
 */
export function withPersonsAnswer(sent: unknown, answer: PersonsAnswer | undefined): unknown {
  const args = argumentsObject(sent);
  if (!args) return sent;
  if (answer && answer.action !== "accept") {
    const kind = answer.action === "decline" ? "declined" : "cancelled";
    const message = `The person ${kind}, so nothing was done. Do not try again unless they ask.`;
    throw new ChatKitError("FORBIDDEN", message, { kind });
  }
  const token = answer?.token;
  const { confirm_token: _, ...rest } = args;
  return typeof token === "string" ? { ...rest, confirm_token: token } : rest;
}

/** The question for the person, if the error asks for confirmation of the tool that was called. */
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
