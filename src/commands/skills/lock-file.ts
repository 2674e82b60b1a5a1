// The record of what `sync` has installed. Later releases must go on reading each version of it.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { parseJson } from "../../base/json.ts";
import { fieldsOf } from "../../base/objects.ts";
import { isKebabName } from "../../skills/rules.ts";

/** The lock file's name, in the folder of the skills. */
export const LOCK_FILE = "chat-kit-skills.lock";

/** A file of a skill, and the SHA-256 of its bytes. */
export interface FileDigest {
  path: string;
  digest: string;
}

/** One installed skill. */
export interface LockEntry {
  name: string;
  /** The server's address, without its query, which may hold a key. */
  server: string;
  /** The skill's address on that server. */
  uri: string;
  pinned?: boolean;
  files: FileDigest[];
}

const VERSION = 1;

const Lock = v.object({
  version: v.literal(VERSION),
  skills: v.array(v.looseObject({
    // A name becomes a path that `--prune` removes.
    name: v.custom<string>(isKebabName),
    server: v.string(),
    uri: v.string(),
    pinned: v.optional(v.boolean()),
    files: v.array(v.object({ path: v.string(), digest: v.string() })),
  })),
});

/** The skills that are installed in a folder, by name. Throws on a lock file that it can't read. */
export function readLock(folder: string): Map<string, LockEntry> {
  const path = join(folder, LOCK_FILE);
  if (!existsSync(path)) return new Map();
  const json = parseJson(new TextDecoder().decode(readFileSync(path)));
  if (Number(fieldsOf(json).version) > VERSION) {
    throw new Error(`Cannot read ${path}: a newer chat-kit wrote it. Upgrade chat-kit.`);
  }
  const parsed = v.safeParse(Lock, json);
  if (parsed.success) return new Map(parsed.output.skills.map((skill) => [skill.name, skill]));
  const problem = json === undefined
    ? "it is not JSON"
    : `${v.getDotPath(parsed.issues[0]) ?? "it"} is not valid`;
  throw new Error(`Cannot read ${path}: ${problem}. Fix it, or delete it and sync again.`);
}

/** The text of a lock file. It is sorted, so that it changes little in version control. */
export function lockText(lock: Map<string, LockEntry>): string {
  const skills = [...lock.keys()].sort().map((name) => lock.get(name));
  return `${JSON.stringify({ version: VERSION, skills }, null, 2)}\n`;
}
