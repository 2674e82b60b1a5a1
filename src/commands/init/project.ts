import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { STARTER } from "./generated/starter.ts";
import { VERSION } from "./generated/versions.ts";
import { type OwnPackage, pack, TARBALL } from "./own-package.ts";
import { projectPackageJson } from "./package-json.ts";

/** What `git init` and macOS's Finder leave in a folder that its owner would call empty. */
const IGNORED = [".git", ".DS_Store"];

/** Writes the starter into a new or empty folder. The path is absolute. */
export function writeProject(folder: string, own: OwnPackage): void {
  checkEmpty(folder);

  // A link to chat-kit's folder would break when that goes away, and would load its peers from there.
  const tarball = `vendor/${TARBALL}`;
  const specifier = own.kind === "jsr" ? VERSION : `file:${tarball}`;
  // Packing comes before the first write, so that its failure leaves nothing behind.
  const files: Record<string, string | Uint8Array> = {
    ...STARTER,
    "package.json": projectPackageJson(basename(folder), specifier),
    ...(own.kind === "built" && { [tarball]: pack(own.folder) }),
  };

  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { flag: "wx" });
  }
  // The user packs a checkout, and `npm pack` does not create its destination.
  if (own.kind === "source") mkdirSync(join(folder, "vendor"));
}

function checkEmpty(folder: string): void {
  if (!existsSync(folder)) return;
  if (!statSync(folder).isDirectory()) throw new Error("it is a file. Name a new or empty folder.");
  const [first, ...others] = readdirSync(folder).filter((name) => !IGNORED.includes(name)).sort();
  if (first === undefined) return;
  const held = `"${first}"${others.length ? ` and ${others.length} more` : ""}`;
  throw new Error(`it is not empty (it holds ${held}). Name a new or empty folder.`);
}
