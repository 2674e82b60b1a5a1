import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";
import { fieldsOf } from "../../base/objects.ts";
import { mapFilesLater, takesFiles } from "../../contract/files.ts";
import { MAX_FILE_BYTES, TOO_MANY_BYTES } from "../../schema/file-form.ts";
import type { Invocation } from "./parse.ts";

/** A command's arguments, with each path that stands for a file replaced by that file. Throws if it can't be read. */
export async function withFilesRead({ syntax: { info }, args }: Invocation): Promise<Invocation["args"]> {
  if (!takesFiles(info.input_schema)) return args;
  let room = MAX_FILE_BYTES;

  async function read(path: unknown): Promise<unknown> {
    if (typeof path !== "string" || !path) return path;
    try {
      // A pipe has no size, so this reads at most one byte too many.
      const bytes = await buffer(createReadStream(path, { end: room }));
      room -= bytes.length;
      if (room < 0) throw new Error(TOO_MANY_BYTES);
      return { name: basename(path), base64: bytes.toString("base64") };
    } catch (cause) {
      throw new Error(`Cannot read ${path}: ${fieldsOf(cause).message}`, { cause });
    }
  }
  return await mapFilesLater(args, info.input_schema, read) as Invocation["args"];
}
