import { execSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { fieldsOf } from "../../base/objects.ts";
import { NAME, VERSION } from "./generated/versions.ts";

/** The copy of chat-kit that is running: the built package, a checkout's TypeScript, or JSR's. */
export type OwnPackage = { kind: "built" | "source"; folder: string } | { kind: "jsr" };

/** The name that `npm pack` gives the package's tarball. */
export const TARBALL: string = `${NAME.replace("@", "").replace("/", "-")}-${VERSION}.tgz`;

/** Finds the copy of chat-kit that this file belongs to. */
export function findOwnPackage(): OwnPackage {
  const { url } = import.meta;
  const root = new URL("../../../", url);
  if (root.protocol !== "file:") return { kind: "jsr" };
  if (url.endsWith(".ts")) return { kind: "source", folder: fileURLToPath(root) };
  if (root.pathname.endsWith("/dist/")) return { kind: "built", folder: fileURLToPath(new URL("../", root)) };
  // JSR's tarball for npm has each .js file beside its source.
  return { kind: "jsr" };
}

/** Packs the built package in a folder, and returns the tarball. */
export function pack(folder: string): Uint8Array {
  const json: { files: string[] } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const copy = mkdtempSync(join(tmpdir(), "chat-kit-"));
  try {
    for (const path of [...json.files, "README.md", "LICENSE"]) {
      cpSync(join(folder, path), join(copy, path), { recursive: true, dereference: true });
    }
    // An installed package can't build itself, and npm 10 runs `prepare` even with --ignore-scripts.
    writeFileSync(join(copy, "package.json"), JSON.stringify({ ...json, scripts: undefined }, null, 2));
    // A shell runs it, since npm is a batch file on Windows.
    execSync("npm pack --pack-destination . --loglevel error", { cwd: copy, stdio: "pipe" });
    return readFileSync(join(copy, TARBALL));
  } catch (cause) {
    throw new Error(`chat-kit could not be packed: ${fieldsOf(cause).message}`, { cause });
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}
