// The released code, for tests of what must keep working with it.
import { cp, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { inRepo } from "../../support/processes.ts";
import { PACKAGE } from "./packages.ts";
import { run } from "./programs.ts";

/** Version 0.1.0. */
const COMMIT = "9f9eaa72594b057ca68f351ac3c2da2e26d4335a";

export interface Release {
  root: string;
  /** The path of one of its files, in the form that `start` and `stdioClient` accept. */
  program(path: string): string;
  remove(): Promise<void>;
}

/** Extracts the release into a temporary folder, with today's dependencies, and runs `prepare` there. */
async function extract(prepare: (root: string) => Promise<void>): Promise<Release> {
  const root = await mkdtemp(join(tmpdir(), "chat-kit-release-"));
  const remove = () => rm(root, { recursive: true });
  try {
    const archive = join(root, "release.tar");
    await run("git", ["archive", "--output", archive, COMMIT]).catch((cause) => {
      throw new Error(
        `Cannot read the release at ${COMMIT}: a shallow clone needs \`git fetch --unshallow\``,
        { cause },
      );
    });
    await run("tar", ["-xf", archive], { cwd: root });
    await symlink(inRepo("node_modules"), join(root, "node_modules"));
    await prepare(root);
  } catch (error) {
    await remove();
    throw error;
  }
  return { root, program: (path) => relative(inRepo(""), join(root, path)), remove };
}

/**
 * Builds the release. `programs` are folders of today's repository to copy into it. In the copies,
 * `@afford/chat-kit` means the release.
 */
export function buildRelease(programs: string[] = []) {
  return extract(async (root) => {
    await run("npm", ["run", "-s", "build", "--", "--noCheck"], { cwd: root });
    for (const path of programs) await cp(inRepo(path), join(root, path), { recursive: true });
  });
}

/** The release's examples and tests, unchanged. In them, `@afford/chat-kit` means today's built package. */
export function upgradeRelease() {
  return extract(async (root) => {
    await rm(join(root, "src"), { recursive: true });
    const { imports } = JSON.parse(await releasedFile("package.json")); // for the release's tests
    await writeFile(join(root, "package.json"), JSON.stringify({ ...PACKAGE, imports }));
    await symlink(inRepo("dist"), join(root, "dist"));
  });
}

/** The text of one file of the release. */
export async function releasedFile(path: string) {
  return (await run("git", ["show", `${COMMIT}:${path}`])).stdout;
}
