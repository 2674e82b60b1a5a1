// How a file is written in an input's JSON Schema, and the limits on files.
import type { JsonSchema } from "./json-schema.ts";

const MIB = 1024 * 1024;

/** The most that one call's files may total. */
export const MAX_FILE_BYTES: number = 25 * MIB;

/** The reason to refuse a call whose files are larger than that. */
export const TOO_MANY_BYTES: string = `one call's files may total ${sizeInWords(MAX_FILE_BYTES)} at most`;

/** The most that a file may have if its schema sets no maximum. */
const USUAL_FILE_BYTES = 10 * MIB;

/** The fields of a file as JSON. */
export const FILE_FIELDS = ["name", "mime_type", "base64", "text"];

/** What an author's schema asks of a file. */
export interface FileRules {
  maxBytes?: number;
  types?: readonly string[];
}

/** The JSON Schema of a file. Throws if its maximum is past the kit's. */
export function fileForm({ maxBytes = USUAL_FILE_BYTES, types }: FileRules): JsonSchema {
  if (maxBytes > MAX_FILE_BYTES) {
    throw new TypeError(`a file may have ${sizeInWords(MAX_FILE_BYTES)} at most; lower its maximum`);
  }
  return {
    type: "object",
    native: "file",
    maxBytes,
    types,
    properties: {
      name: { type: "string", description: "The file's name, with its extension" },
      // An `enum` would make clients refuse a type that has parameters.
      mime_type: { type: "string", ...types && { examples: types } },
      base64: { type: "string", description: "Its content. Send either this or `text`" },
      text: { type: "string", description: "Its content, if that is text" },
    },
    required: ["name"],
  };
}

/** Whether an advertised schema is that of a file. It goes by the fields, since validators refuse unknown keywords. */
export function isFileSchema({ properties = {} }: JsonSchema): boolean {
  return Object.keys(properties).length === FILE_FIELDS.length &&
    FILE_FIELDS.every((name) => properties[name]);
}

/** A size, exactly, in the largest unit that it is a whole number of. */
export function sizeInWords(bytes: number): string {
  return bytes % MIB === 0
    ? `${bytes / MIB} MiB`
    : bytes % 1024 === 0
    ? `${bytes / 1024} KiB`
    : `${bytes} bytes`;
}
