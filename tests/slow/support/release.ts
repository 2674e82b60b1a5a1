// The released code, for tests of what must keep working with it.
import { mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { inRepo } from "../../support/processes.ts";
import { PACKAGE } from "./packages.ts";
import { run } from "./programs.ts";

/** Version 0.2.0. */
const COMMIT = "df652de98febf78f0c1885070e82329078cc834a";

export interface Release {
  root: string;
  /** The path of one of its files, in the form that `start` and `stdioClient` accept. */
  program(path: string): string;
  remove(): Promise<void>;
}

/** Extracts the release into a temporary folder, with today's dependencies, and runs `prepare` there. */
async function extract(prepare: (root: string) => Promise<unknown>): Promise<Release> {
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

/** The release, built. */
export function buildRelease() {
  return extract((root) => run("npm", ["run", "-s", "build", "--", "--noCheck"], { cwd: root }));
}

/** The release's examples, docs and tests. In them, `@afford/chat-kit` means today's built package. */
export function upgradeRelease() {
  return extract(async (root) => {
    await rm(join(root, "src"), { recursive: true });
    const { imports } = JSON.parse(await releasedFile("package.json")); // for the release's tests
    await writeFile(join(root, "package.json"), JSON.stringify({ ...PACKAGE, imports }));
    await symlink(inRepo("dist"), join(root, "dist"));
    // These folders use packages that only the slow tests install.
    for (const folder of ["examples/fastify", "examples/nest", "tests/slow"]) {
      await symlink(inRepo("tests/slow/node_modules"), join(root, folder, "node_modules"));
    }
  });
}

/** The text of one file of the release. */
export async function releasedFile(path: string) {
  return (await run("git", ["show", `${COMMIT}:${path}`])).stdout;
}
