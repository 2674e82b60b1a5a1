import {
  ProtocolError,
  SdkErrorCode,
  SdkHttpError,
  UrlElicitationRequiredError,
} from "@modelcontextprotocol/client";
import { parseJson } from "../base/json.ts";
import { fieldsOf, valueAt } from "../base/objects.ts";
import { clip } from "../base/text.ts";
import { sanitize } from "../cli/sanitize.ts";

const MAX_LENGTH = 1000;
/** A shorter word is no secret, and hiding it would garble the message. */
const SHORTEST_SECRET = 7;

const ADVICE = new Map([
  [401, "the server wants a valid token (check CHAT_KIT_TOKEN, or --header)"],
  [403, "the server refuses this caller (check CHAT_KIT_TOKEN, or --header)"],
  [404, "no MCP server answers there (check the path, which is often /mcp)"],
  [405, "no MCP server answers there (check the path, which is often /mcp)"],
]);

/** Why a request failed, as one sanitized line. A server may repeat the `secrets` that it was sent. */
export function reasonOf(error: unknown, secrets: string[]): string {
  const hidden = secrets.filter(({ length }) => length >= SHORTEST_SECRET)
    .reduce((text, secret) => text.replaceAll(secret, "***"), describe(error));
  return sanitize(clip(hidden.replace(/\s+/g, " ").trim(), MAX_LENGTH));
}

function describe(error: unknown): string {
  if (error instanceof UrlElicitationRequiredError) {
    const urls = [error.elicitations].flat().map((one) => fieldsOf(one).url);
    return `${error.message} (open ${urls.join(" and ")}, if you trust it, and try again)`;
  }
  if (error instanceof ProtocolError) return error.message;
  if (error instanceof SdkHttpError) {
    // Any other body is a page, which is no use in a terminal.
    const said = valueAt(parseJson(String(error.data.text)), ["error", "message"]);
    const parts = [`HTTP ${error.status}`, ADVICE.get(error.status), typeof said === "string" && said];
    return parts.filter(Boolean).join(": ");
  }
  // Runtimes put the system's reason at different depths.
  let cause = fieldsOf(error);
  while (cause.cause) cause = fieldsOf(cause.cause);
  const isPage = cause.code === SdkErrorCode.ClientHttpUnexpectedContent || cause.name === "SyntaxError";
  if (isPage || cause.name === "ZodError") return "the answer is not an MCP server's";
  // Deno's message has the whole URL.
  return String(cause.message || cause.code).replace(/(https?:\/\/[^\s?]*)\?[^\s)]*/g, "$1");
}
