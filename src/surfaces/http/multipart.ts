import { mediaType, typeOfName } from "../../base/media-types.ts";
import { invalidInput } from "../../contract/arguments.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { CapabilityInfo } from "../../contract/kit.ts";
import { takesFiles } from "../../contract/files.ts";
import { typedArguments } from "../../contract/text-arguments.ts";
import { readBody } from "../hosting/body.ts";
import type { Incoming } from "../hosting/exchange.ts";
import { foreignOrigin } from "../hosting/origins.ts";
import { namedArguments } from "./query.ts";

/** Whether a request sends a form to a capability that takes files. Any other capability takes only JSON. */
export function isUpload(incoming: Incoming, info: CapabilityInfo | undefined): info is CapabilityInfo {
  const type = incoming.header("content-type") ?? "";
  return type !== "application/json" && mediaType(type) === "multipart/form-data" &&
    takesFiles(info?.input_schema);
}

/** The arguments in a `multipart/form-data` body. */
export async function readMultipart(
  incoming: Incoming,
  info: CapabilityInfo,
  maxBytes: number,
): Promise<unknown> {
  // Any page can post a form with this site's cookies, and with no preflight. It can't add a token to that.
  if (foreignOrigin(incoming) !== undefined && !/^bearer +\S/i.test(incoming.header("authorization") ?? "")) {
    throw new ChatKitError(
      "FORBIDDEN",
      "A form from another origin needs a bearer token. Send one, or send JSON.",
    );
  }
  const body = await readBody(incoming, maxBytes);
  if (!(body instanceof Uint8Array)) {
    throw new ChatKitError(
      "INTERNAL",
      "The form has been read already: mount kitRouter before the multipart parser",
    );
  }
  const headers = { "content-type": incoming.header("content-type")! };
  const form = await new Response(body as BodyInit, { headers }).formData().catch(() => undefined);
  // Deno would drop the last part of a form that was cut short.
  if (!form || !new TextDecoder().decode(body.subarray(-16)).trimEnd().endsWith("--")) {
    throw invalidInput([{ path: "", message: "the body is not valid multipart/form-data" }]);
  }
  const pairs = [...form].flatMap(([name, part]): [string, string | File][] => {
    // A form ends each line of text with CRLF, whatever was typed.
    if (typeof part === "string") return [[name, part.replaceAll("\r\n", "\n")]];
    return part.name || part.size ? [[name, withOwnType(part)]] : [];
  });
  return typedArguments(namedArguments(pairs, info.input_schema), info);
}

/** Node says that a part with no type is plain text. */
function withOwnType(part: File): File {
  const type = mediaType(part.type) === "text/plain" && typeOfName(part.name ?? "");
  return type ? new File([part], part.name, { type }) : part;
}
