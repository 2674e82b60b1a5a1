import { mediaType } from "../../base/media-types.ts";
import { fromBase64 } from "../../base/base64.ts";
import { safeFileName } from "../../base/file-name.ts";
import type { Attachment, CallResult } from "../../contract/wire.ts";
import { type Reply } from "../hosting/exchange.ts";

/** Returns an attachment's raw bytes, if the caller prefers the attachment's media type to JSON. */
export function download(result: CallResult, accepted: string[]): Reply | undefined {
  if ("items" in result || !result.attachments) return undefined;
  for (const wanted of accepted) {
    if (wanted === "application/json" || wanted === "*/*") return undefined;
    const file = result.attachments.find(({ mime_type }) =>
      wanted === mediaType(mime_type) || wanted === `${mediaType(mime_type).split("/")[0]}/*`
    );
    if (file) return { status: 200, headers: headersFor(file), body: fromBase64(file.base64) };
  }
}

function headersFor({ mime_type, name }: Attachment): Reply["headers"] {
  const safe = safeFileName(name);
  const encoded = encodeURIComponent(safe).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return {
    // Behind an edge the type comes from another server, and may have characters that a header can't carry.
    "content-type": /^[ -~]+$/.test(mime_type) ? mime_type : "application/octet-stream",
    "content-disposition": `attachment; filename="${
      safe.replace(/[^\w. -]/g, "_")
    }"; filename*=UTF-8''${encoded}`,
    "cache-control": "no-store",
    // A user's HTML or SVG must never run as a page of this origin.
    "x-content-type-options": "nosniff",
    "content-security-policy": "sandbox",
  };
}
