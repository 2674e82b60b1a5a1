import { toBase64 } from "../../base/base64.ts";
import { fieldsOf, pick } from "../../base/objects.ts";
import type { Attachment } from "../../contract/wire.ts";
import type { AttachmentInput } from "../declare/declarations.ts";

/** The most that one result may attach. As base64 it still fits the 10 MiB that stdio clients read. */
export const MAX_ATTACHMENT_BYTES: number = 5 * 1024 * 1024;

/** The files that `execute` returned, as they go on the wire. */
export async function encodeAttachments(files: readonly AttachmentInput[]): Promise<Attachment[]> {
  const blobs = files.map(({ data, mimeType }) => {
    // A media type ends up in a header.
    if (!/^[\w.+-]+\/[\w.+-]+(;[ -~]*)?$/.test(mimeType)) {
      throw new TypeError(`An attachment needs a \`mimeType\` such as text/csv, not "${mimeType}"`);
    }
    if (typeof data !== "string" && !("byteLength" in fieldsOf(data)) && !(data instanceof Blob)) {
      throw new TypeError("An attachment's `data` must be bytes, text or a Blob");
    }
    return new Blob([data as BlobPart]);
  });
  const size = blobs.reduce((sum, blob) => sum + blob.size, 0);
  if (size > MAX_ATTACHMENT_BYTES) {
    throw new RangeError(
      `The attachments have ${size} bytes, past the limit of 5 MiB; return a link instead`,
    );
  }
  return await Promise.all(files.map(async (file, index) => ({
    base64: toBase64(new Uint8Array(await blobs[index].arrayBuffer())),
    mime_type: file.mimeType,
    ...pick(file, ["name", "description"]),
  })));
}
