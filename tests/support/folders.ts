import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "#testing";

/** Gives a function that makes a folder of these files. They are all removed after the suite that calls this. */
export function useFolders() {
  const made: string[] = [];
  afterAll(() => made.forEach((folder) => rmSync(folder, { recursive: true })));
  return (files: Record<string, string | Uint8Array> = {}) => {
    made.push(mkdtempSync(join(tmpdir(), "chat-kit-test-")));
    return writeInto(made.at(-1)!, files);
  };
}

export function writeInto(folder: string, files: Record<string, string | Uint8Array>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** The text of each file in a folder, by its path. */
export function filesIn(folder: string, prefix = ""): Record<string, string> {
  return Object.assign(
    {},
    ...readdirSync(join(folder, prefix), { withFileTypes: true }).map((entry) =>
      entry.isDirectory() ? filesIn(folder, `${prefix}${entry.name}/`) : {
        [prefix + entry.name]: entry.isFile()
          ? readFileSync(join(folder, prefix, entry.name), "utf8")
          : "a link",
      }
    ),
  );
}
