import { access, constants, mkdir, stat, writeFile } from "node:fs/promises";
import { dirname, extname, join } from "node:path";
import process from "node:process";
import { fromBase64 } from "../../base/base64.ts";
import { safeFileName } from "../../base/file-name.ts";
import { fieldsOf } from "../../base/objects.ts";
import type { Attachment } from "../../contract/wire.ts";
import { sanitize } from "./sanitize.ts";
import type { Terminal } from "./terminal.ts";

/** The `--output` that means stdout. */
export const STDOUT = "-";

/** Throws if `--output` can't be written. It runs before the call, since a write may give its file only once. */
export async function checkOutput(output: string): Promise<void> {
  if (output === STDOUT) {
    if (process.stdout.isTTY) {
      throw new Error("stdout is a terminal, where a file's bytes could act as control codes; redirect it");
    }
    return;
  }
  if (!output) throw new Error("the path is empty");
  await access(output, constants.W_OK).catch((error) =>
    error.code === "ENOENT" ? access(dirname(output), constants.W_OK) : Promise.reject(error)
  );
}

/** Saves one file as `output`. Where that is a folder, or there are several, they go into it by their names. */
export async function save(files: Attachment[], output: string, terminal: Terminal): Promise<string[]> {
  if (!files.length) throw new Error("the result has no attachment");
  if (output === STDOUT) {
    if (files.length > 1) throw new Error(`the result has ${files.length} attachments; name a folder`);
    await terminal.print(fromBase64(files[0].base64));
    return [];
  }
  const isFolder = await stat(output).then((entry) => entry.isDirectory(), () => false);
  if (files.length === 1 && !isFolder && !/[\\/]$/.test(output)) {
    await writeFile(output, fromBase64(files[0].base64));
    return [output];
  }
  if (!isFolder) await mkdir(output);
  const paths: string[] = [];
  for (const file of files) paths.push(await saveInto(output, file));
  return paths;
}

/** The server chose the name, so this never replaces a file or follows a link. It adds a number instead. */
async function saveInto(folder: string, { name, base64 }: Attachment): Promise<string> {
  const bytes = fromBase64(base64);
  const safe = safeFileName(name);
  const extension = extname(safe);
  const stem = safe.slice(0, safe.length - extension.length);
  for (let copy = 1;; copy++) {
    const path = join(folder, copy === 1 ? safe : `${stem}-${copy}${extension}`);
    try {
      await writeFile(path, bytes, { flag: "wx" });
      return path;
    } catch (error) {
      if (fieldsOf(error).code !== "EEXIST") throw error;
    }
  }
}

/** The line that says why a destination could not be written. */
export function cannotWrite(output: string, cause: unknown): string {
  return `${
    sanitize(`Cannot write to ${output === STDOUT ? "stdout" : output}: ${fieldsOf(cause).message}`)
  }\n`;
}
