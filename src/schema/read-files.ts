// Turns each file in a call's arguments into a File with a plain name and type, whichever form it came in.
import { bytesToHex } from "@noble/hashes/utils.js";
import { fromBase64 } from "../base/base64.ts";
import { isBlank } from "../base/json.ts";
import { mediaType, typeOfName } from "../base/media-types.ts";
import { isObject } from "../base/objects.ts";
import { quote } from "../base/text.ts";
import { FILE_FIELDS, MAX_FILE_BYTES, sizeInWords, TOO_MANY_BYTES } from "./file-form.ts";
import { type Issue, issueAt, MAX_ISSUES } from "./issues.ts";
import type { Shape, Variant } from "./shape.ts";
import { OMIT, type Path, TOO_DEEP, walk } from "./walk.ts";

const MAX_FILES = 1000;
const MAX_NAME_LENGTH = 255;
const UNKNOWN_TYPE = "application/octet-stream";
const MEDIA_TYPE = /^[\w.+-]{1,127}\/[\w.+-]{1,127}$/;
/** The types that some systems send in place of the registered ones. */
const TYPE_ALIASES = new Map([
  ["image/jpg", "image/jpeg"],
  ["application/x-zip-compressed", "application/zip"],
  ["text/comma-separated-values", "text/csv"],
]);
const DATA_URL = /^data:([^,]{0,255});base64,/i;

/** A file of a call. As JSON it is its name, type and SHA-256, so keys and tokens compare those, and no log has its bytes. */
class ReceivedFile extends File {
  readonly #type: string;
  #sha256: string | undefined;

  constructor(content: BlobPart, name: string, type: string) {
    super([content], name, { type });
    this.#type = type;
  }

  /** Bun would add a charset to a type of text. */
  override get type(): string {
    return this.#type;
  }

  static async hash(file: ReceivedFile): Promise<void> {
    file.#sha256 ??= bytesToHex(
      new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer())),
    );
  }

  toJSON(): object {
    return { name: this.name, mime_type: this.type, sha256: this.#sha256 };
  }
}

/** What is wrong with one file, or with one of its fields. */
class Fault {
  readonly message: string;
  readonly field: string[];

  constructor(message: string, ...field: string[]) {
    [this.message, this.field] = [message, field];
  }
}

/** Returns the arguments with their files read, or the issues with those files. The validator checks all else. */
export async function readFiles(sent: unknown, root: Shape): Promise<{ value: unknown; issues: Issue[] }> {
  const [files, issues]: [ReceivedFile[], Issue[]] = [[], []];
  let total = 0;

  function read(value: unknown, { variants }: Shape, path: Path, optional: boolean): unknown {
    if (typeof value !== "object" || !value || issues.length >= MAX_ISSUES) return value;
    const forms = variants.filter(({ keywords }) => keywords.native === "file");
    const takesOtherObjects = variants.some((one) =>
      !forms.includes(one) && (one.type ?? "object") === "object"
    );
    try {
      if (!isObject(value)) {
        const { length } = value as unknown[];
        if (length < 2 || !forms.length || variants.some(({ type }) => type === "array")) return value;
        throw new Fault(`expected one file, received ${length}`);
      }
      if (!forms.length && takesOtherObjects && value instanceof Blob) {
        throw new Fault(
          String(path.at(-1)).includes(".") ? "name a nested field as in lines[0][receipt]" : "takes no file",
        );
      }
      const looksLikeFile = value instanceof Blob ||
        "name" in value && ("base64" in value || "text" in value);
      if (!forms.length || takesOtherObjects && !looksLikeFile) return value;
      // Some models fill in every field, and send blanks for what they don't have.
      if (optional && !(value instanceof Blob) && Object.values(value).every(isBlank)) return OMIT;

      if (files.length === MAX_FILES) throw new Fault(`one call may have ${MAX_FILES} files at most`);
      const file = fileOf(value, forms);
      total += file.size;
      if (total > MAX_FILE_BYTES) {
        throw new Fault(TOO_MANY_BYTES);
      }
      files.push(file);
      return file;
    } catch (fault) {
      if (!(fault instanceof Fault)) throw fault;
      issues.push(issueAt([...path, ...fault.field], "invalid_value", fault.message));
      return null;
    }
  }

  function tooDeep(): never {
    throw TOO_DEEP;
  }

  let value: unknown;
  try {
    value = walk(sent, root, { value: read, undeclared: () => true, tooDeep });
  } catch (error) {
    if (error !== TOO_DEEP) throw error;
    issues.push(issueAt([], "invalid_value", TOO_DEEP.message));
  }
  if (!issues.length) { for (const file of files) await ReceivedFile.hash(file); }
  return { value, issues };
}

function fileOf(sent: Record<string, unknown>, forms: Variant[]): ReceivedFile {
  const { content, type } = sent instanceof Blob ? { content: sent, type: sent.type } : contentOf(sent);
  const name = nameOf(sent.name);
  const file = sent instanceof ReceivedFile
    ? sent
    : new ReceivedFile(content, name, typeOf(type, name, forms));
  const most = Math.max(...forms.map(({ keywords }) => keywords.maxBytes as number));
  if (file.size > most) {
    throw new Fault(`expected a file of ${sizeInWords(most)} at most, received ${file.size} bytes`);
  }
  if (!forms.some((form) => typesOf(form)?.includes(file.type) ?? true)) {
    throw new Fault(
      `expected a file of type ${forms.flatMap(typesOf).join(" or ")}, received ${quote(file.type)}`,
    );
  }
  return file;
}

function typesOf({ keywords }: Variant): string[] | undefined {
  return keywords.types as string[] | undefined;
}

function contentOf(sent: Record<string, unknown>): { content: BlobPart; type: string } {
  for (const [key, value] of Object.entries(sent)) {
    // An attachment of a result may be sent back as it is.
    if (value == null || key === "description") continue;
    if (!FILE_FIELDS.includes(key)) {
      throw new Fault(`unknown field, expected only ${FILE_FIELDS.join(", ")}`, key);
    }
    if (typeof value !== "string") throw new Fault("expected a string", key);
  }
  const { base64, text, mime_type } = sent as Record<string, string | null | undefined>;
  if (base64 && text) throw new Fault("send its content as `base64` or as `text`, and not as both");
  if (base64 == null && text == null) throw new Fault("send its content as `base64` or as `text`");
  if (!base64) return { content: text ?? "", type: mime_type ?? "" };

  const [prefix = "", typeInUrl = ""] = DATA_URL.exec(base64) ?? [];
  try {
    const content = fromBase64(base64.slice(prefix.length).replaceAll("-", "+").replaceAll("_", "/"));
    return { content, type: mime_type || typeInUrl };
  } catch {
    throw new Fault("is not valid base64; send plain text as `text`", "base64");
  }
}

/** A name without its folders, and without the characters that could hide its real extension. */
function nameOf(sent: unknown): string {
  const path = typeof sent === "string" ? sent : "";
  const base = path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
  if (base.length > MAX_NAME_LENGTH) {
    throw new Fault(`expected ${MAX_NAME_LENGTH} characters at most`, "name");
  }
  // macOS spells an accent as a character of its own.
  const name = base.replace(/[\p{Cc}\p{Bidi_Control}]/gu, "").trim().normalize();
  if (/^\.*$/.test(name)) throw new Fault("expected a file name, such as receipt.pdf", "name");
  return name;
}

function typeOf(sent: string, name: string, forms: Variant[]): string {
  const [given, usual] = [mediaType(sent), typeOfName(name)];
  if (given && !MEDIA_TYPE.test(given)) {
    throw new Fault("expected a media type, such as image/png", "mime_type");
  }
  if (forms.some((form) => typesOf(form)?.includes(given))) return given;
  // Browsers on Windows give a CSV file the type of Excel.
  const saysNothing = !given || given === UNKNOWN_TYPE ||
    given === "application/vnd.ms-excel" && usual === "text/csv";
  return saysNothing ? usual ?? UNKNOWN_TYPE : TYPE_ALIASES.get(given) ?? given;
}
