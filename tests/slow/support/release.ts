// The released code, for tests of what must keep working with it.
import { cp, mkdtemp, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inRepo } from "../../support/processes.ts";
import { run } from "./programs.ts";

/** Version 0.1.0. */
const COMMIT = "9f9eaa72594b057ca68f351ac3c2da2e26d4335a";

export type Release = Awaited<ReturnType<typeof buildRelease>>;

/**
 * Builds the release in a temporary folder, on today's dependencies. `programs` are folders of today's
 * repository to copy there. In the copies, `@afford/chat-kit` means the release.
 */
export async function buildRelease(programs: string[] = []) {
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
    await run("npm", ["run", "-s", "build"], { cwd: root });
    for (const path of programs) await cp(inRepo(path), join(root, path), { recursive: true });
  } catch (error) {
    await remove();
    throw error;
  }
  return { root, remove };
}

/** The text of one file of the release. */
export async function releasedFile(path: string) {
  return (await run("git", ["show", `${COMMIT}:${path}`])).stdout;
}
