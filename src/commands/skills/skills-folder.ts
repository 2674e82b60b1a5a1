// Every change to the folder of installed skills. New files are written aside and then renamed into place, so
// a process that is killed at any point leaves each skill whole, old or new.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { fieldsOf } from "../../base/objects.ts";
import type { Skill } from "../../contract/skill.ts";
import { LOCK_FILE, type LockEntry, lockText, readLock } from "./lock-file.ts";

const WORK_PREFIX = ".chat-kit-work-";

/** The folder of installed skills, which one process at a time may change. */
export interface SkillsFolder {
  readonly lock: ReadonlyMap<string, LockEntry>;
  /** Records a skill in the lock file, after replacing its folder with `files` if those are given. */
  put(entry: LockEntry, files?: Skill["files"]): void;
  /** Removes a skill's folder and its record. */
  remove(name: string): void;
}

/** Runs `change` while no other process changes the folder. Throws if one is doing so. */
export async function changeFolder<T>(
  path: string,
  change: (folder: SkillsFolder) => T | Promise<T>,
): Promise<T> {
  const work = join(path, WORK_PREFIX + process.pid);
  // In a container, the process that was killed may have had this one's id.
  if (existsSync(work)) recover(path, work);
  mkdirSync(join(work, "old"), { recursive: true });
  try {
    for (const name of readdirSync(path)) {
      const pid = name.startsWith(WORK_PREFIX) && Number(name.slice(WORK_PREFIX.length));
      if (!pid || pid === process.pid) continue;
      if (isRunning(pid)) {
        throw new Error(
          `Process ${pid} is changing ${path}. If it is not chat-kit, delete ${join(path, name)}.`,
        );
      }
      recover(path, join(path, name));
    }
    return await change(open(path, work));
  } finally {
    recover(path, work);
  }
}

function open(path: string, work: string): SkillsFolder {
  const lock = readLock(path);

  function saveLock(): void {
    writeFileSync(join(work, LOCK_FILE), lockText(lock), { flush: true });
    renameSync(join(work, LOCK_FILE), join(path, LOCK_FILE));
  }
  function moveOut(name: string, to: string): void {
    if (existsSync(join(path, name))) renameSync(join(path, name), to);
  }

  return {
    lock,
    put(entry, files): void {
      const { name } = entry;
      if (files) {
        writeFiles(join(work, "new", name), files);
        moveOut(name, join(work, "old", name));
        renameSync(join(work, "new", name), join(path, name));
      }
      lock.set(name, entry);
      saveLock();
    },
    remove(name): void {
      moveOut(name, join(work, `removed-${name}`));
      lock.delete(name);
      saveLock();
    },
  };
}

/** Writes a skill's files into a folder that does not exist yet. */
export function writeFiles(folder: string, files: Skill["files"]): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { flag: "wx", flush: true });
  }
}

/** Clears a work folder. A folder can't be replaced in one rename, so this restores a skill that was moved out. */
function recover(path: string, work: string): void {
  const old = join(work, "old");
  for (const name of existsSync(old) ? readdirSync(old) : []) {
    if (!existsSync(join(path, name))) renameSync(join(old, name), join(path, name));
  }
  rmSync(work, { recursive: true });
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return fieldsOf(error).code !== "ESRCH";
  }
}
