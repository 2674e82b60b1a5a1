import { execSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { fieldsOf } from "../../base/objects.ts";

/** What `init` reads of chat-kit's package.json. */
export interface PackageJson {
  name: string;
  version: string;
  files: string[];
  devDependencies: Record<string, string>;
}

/** The copy of chat-kit that is running: the built package, a checkout's TypeScript, or JSR's. */
export type OwnPackage =
  & { json: PackageJson }
  & ({ kind: "built" | "source"; folder: string } | { kind: "remote" });

/** Finds the copy of chat-kit that this file belongs to. */
export async function findOwnPackage(): Promise<OwnPackage> {
  const isBuilt = import.meta.url.endsWith(".js");
  const root = new URL(isBuilt ? "../../../../" : "../../../", import.meta.url);
  const { default: json } = await import(new URL("package.json", root).href, { with: { type: "json" } });
  if (root.protocol !== "file:") return { kind: "remote", json };
  return { kind: isBuilt ? "built" : "source", folder: fileURLToPath(root), json };
}

/** The name that `npm pack` gives the package's tarball. */
export function tarballName({ name, version }: PackageJson): string {
  return `${name.replace("@", "").replace("/", "-")}-${version}.tgz`;
}

/** Packs the built package in a folder, and returns the tarball. */
export function pack(folder: string, json: PackageJson): Uint8Array {
  const copy = mkdtempSync(join(tmpdir(), "chat-kit-"));
  try {
    for (const path of [...json.files, "README.md", "LICENSE"]) {
      cpSync(join(folder, path), join(copy, path), { recursive: true, dereference: true });
    }
    // An installed package can't build itself, and npm 10 runs `prepare` even with --ignore-scripts.
    writeFileSync(join(copy, "package.json"), JSON.stringify({ ...json, scripts: undefined }, null, 2));
    // A shell runs it, since npm is a batch file on Windows.
    execSync("npm pack --pack-destination . --loglevel error", { cwd: copy, stdio: "pipe" });
    return readFileSync(join(copy, tarballName(json)));
  } catch (cause) {
    throw new Error(`chat-kit could not be packed: ${fieldsOf(cause).message}`, { cause });
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}
