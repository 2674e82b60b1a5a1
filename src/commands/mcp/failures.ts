import {
  ProtocolError,
  SdkErrorCode,
  SdkHttpError,
  UrlElicitationRequiredError,
} from "@modelcontextprotocol/client";
import { parseJson } from "../../base/json.ts";
import { fieldsOf, valueAt } from "../../base/objects.ts";
import { redact } from "../../base/redact.ts";
import { clip } from "../../base/text.ts";
import { rootCause } from "../../surfaces/cli/root-cause.ts";
import { sanitize } from "../../surfaces/cli/sanitize.ts";

const MAX_LENGTH = 1000;

const ADVICE = new Map([
  [401, "the server requires a valid token (check CHAT_KIT_TOKEN, or --header)"],
  [403, "the server refuses this caller (check CHAT_KIT_TOKEN, or --header)"],
  [404, "there is no MCP server at this address (check the path, which is often /mcp)"],
  [405, "there is no MCP server at this address (check the path, which is often /mcp)"],
]);

/** Why a request failed, as one sanitized line. A server may repeat the `secrets` that it was sent. */
export function reasonOf(error: unknown, secrets: string[]): string {
  return sanitize(clip(redact(describe(error), secrets).replace(/\s+/g, " ").trim(), MAX_LENGTH));
}

function describe(error: unknown): string {
  if (error instanceof UrlElicitationRequiredError) {
    const urls = [error.elicitations].flat().map((one) => fieldsOf(one).url);
    return `${error.message} (open ${urls.join(" and ")}, if you trust it, and try again)`;
  }
  if (error instanceof ProtocolError) return error.message;
  if (error instanceof SdkHttpError) {
    // A body that is not a JSON-RPC error is probably HTML, which is of no use in a terminal.
    const said = valueAt(parseJson(String(error.data.text)), ["error", "message"]);
    // Only the SDK's message says where a redirect leads. It ends with the name of an option of the SDK.
    const redirect = error.status < 400 && /Redirect .*(?= \(redirectPolicy)/.exec(error.message)?.[0];
    const parts = [
      `HTTP ${error.status}`,
      redirect || ADVICE.get(error.status),
      typeof said === "string" && said,
    ];
    return parts.filter(Boolean).join(": ");
  }
  const cause = rootCause(error);
  if (cause.code === SdkErrorCode.RequestTimeout) {
    return `The server did not answer within ${fieldsOf(cause.data).timeout} ms`;
  }
  const isPage = cause.code === SdkErrorCode.ClientHttpUnexpectedContent || cause.name === "SyntaxError";
  if (isPage || cause.name === "ZodError") return "this is not an MCP server";
  // Deno's message has the whole URL, whose query may hold a key.
  return String(cause.message || cause.code).replace(/(https?:\/\/[^\s?]*)\?[^\s)]*/g, "$1");
}
