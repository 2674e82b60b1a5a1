// A refusal that signing in could fix reaches a client as an HTTP status, or else in a tool result's `_meta`.
import type { ChatKitError } from "../../contract/error.ts";
import type { EndpointContext } from "../hosting/endpoint.ts";
import type { Incoming } from "../hosting/exchange.ts";

/** The `_meta` that carries a challenge in a tool result. ChatGPT needs an `error_description` in it. */
export function challengeMeta(challenge: string, { code }: ChatKitError): Record<string, unknown> {
  if (challenge.includes("error_description=")) return { "mcp/www_authenticate": [challenge] };
  const description = code === "UNAUTHENTICATED"
    ? "Sign in to use this action"
    : "This action needs more access than you have granted";
  const separator = challenge.includes("=") ? ", " : " ";
  return { "mcp/www_authenticate": [`${challenge}${separator}error_description="${description}"`] };
}

/** Chooses between the status and the tool result, for one HTTP request. */
export interface ChallengeRouter {
  /**
   * Saves the refusal to be sent as an HTTP status, if it still can be. Otherwise returns the result's
   * challenge.
   */
  challenge(error: ChatKitError): Promise<string | undefined> | undefined;
  /** Marks the status as decided. Returns the refusal that must replace the reply, if there is one. */
  decideStatus(): ChatKitError | undefined;
}

/** Most clients start to sign in only on a 401 or a 403, so the status is used unless it is already sent. */
export function createChallengeRouter(incoming: Incoming, context: EndpointContext): ChallengeRouter {
  let isStatusOpen = true;
  let refusal: ChatKitError | undefined;
  return {
    challenge(error): Promise<string | undefined> | undefined {
      if (!isStatusOpen || wantsChallengeInResult(incoming, error)) return context.challenge(incoming, error);
      refusal = error;
    },
    decideStatus(): ChatKitError | undefined {
      isStatusOpen = false;
      return refusal;
    },
  };
}

/**
 * ChatGPT looks for a missing scope only in the result. Only the User-Agent identifies ChatGPT on every
 * request.
 */
function wantsChallengeInResult(incoming: Incoming, error: ChatKitError): boolean {
  return error.code === "FORBIDDEN" && /^openai-mcp\b/i.test(incoming.header("user-agent") ?? "");
}
