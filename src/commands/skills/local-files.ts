import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isJunkFile } from "../../skills/rules.ts";
import type { FileDigest } from "./lock-file.ts";

/** Whether a folder holds these files and no others. A link is never followed, and matches no file. */
export function holdsExactly(folder: string, files: FileDigest[]): boolean {
  const expected = new Map(files.map(({ path, digest }) => [path.normalize(), digest]));

  const found = pathsIn(folder).filter((path) => expected.has(path.normalize()) || !isJunkFile(path));
  return found.length === expected.size &&
    found.every((path) => hasDigest(join(folder, path), expected.get(path.normalize())));
}

function pathsIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory()
      ? pathsIn(join(folder, entry.name)).map((path) => `${entry.name}/${path}`)
      : entry.name
  );
}

function hasDigest(file: string, digest: string | undefined): boolean {
  if (!digest || !lstatSync(file).isFile()) return false;
  const text = readFileSync(file, "latin1");
  // Git may have changed the line ends of skills that were committed.
  return [text, text.replaceAll("\r\n", "\n"), text.replace(/\r?\n/g, "\r\n")]
    .some((form) => `sha256:${createHash("sha256").update(form, "latin1").digest("hex")}` === digest);
}
