import type { ChatKitError } from "../core/contract/error.ts";
import type { Incoming } from "../host/exchange.ts";

/**
 * Whether a refusal's challenge goes in the tool's result. ChatGPT looks for a missing scope there, and other
 * clients look for a 403. One reply can't be both, and only the User-Agent comes with every request.
 */
export function wantsChallengeInResult(incoming: Incoming, error: ChatKitError): boolean {
  return error.code === "FORBIDDEN" && error.kind === "insufficient_scope" &&
    /^openai-mcp\b/i.test(incoming.header("user-agent") ?? "");
}

/** The `_meta` of such a result. ChatGPT needs an `error_description` in the challenge. */
export function challengeMeta(challenge: string): Record<string, unknown> {
  const described = challenge.includes("error_description=")
    ? challenge
    : `${challenge}, error_description="This action needs more access than you have granted"`;
  return { "mcp/www_authenticate": [described] };
}
