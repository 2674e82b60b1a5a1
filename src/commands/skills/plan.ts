// Decides what a sync does with one skill. It changes nothing, so `outdated` uses it too.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { holdsExactly } from "./local-files.ts";
import type { LockEntry } from "./lock-file.ts";
import { haveSameFiles, type OfferedSkill } from "./server-skills.ts";

/** Which folder is synced with which server, and how. */
export interface SyncOptions {
  dir: string;
  /** The server's address, in the form that the lock file stores. */
  server: string;
  force?: boolean;
  prune?: boolean;
}

/** What is to be done with a skill. A plan that is `kept` or `refused` says why in its note. */
export interface Plan {
  action: "added" | "updated" | "unchanged" | "removed" | "kept" | "refused";
  note?: string;
}

/** The plan for a skill that the server offers. */
export function planOffer(offer: OfferedSkill, locked: LockEntry | undefined, options: SyncOptions): Plan {
  const { dir, server, force } = options;
  const folder = join(dir, offer.name);
  const found = lstatSync(folder, { throwIfNoEntry: false });
  if (found && !found.isDirectory()) return notAFolder(folder);
  if (found && locked && locked.server !== server) {
    return {
      action: "refused",
      note: `a skill of this name came from ${locked.server}. To switch, delete ${folder}`,
    };
  }
  if (locked?.pinned && (locked.server !== server || !haveSameFiles(locked, offer))) {
    return {
      action: "kept",
      note: found ? "it is pinned" : "it is pinned, but its folder is gone. Unpin it",
    };
  }
  if (!found) return { action: "added", note: offer.warning };
  if (holdsExactly(folder, offer.files)) return { action: "unchanged" };
  if (force || locked && holdsExactly(folder, locked.files)) {
    return { action: "updated", note: offer.warning };
  }
  const reason = locked ? "it was edited here" : "its folder was not installed by sync";
  return { action: "kept", note: `${reason}. --force replaces it` };
}

/** The plan for an installed skill that its server no longer has. */
export function planOrphan(locked: LockEntry, { dir, force, prune }: SyncOptions): Plan {
  const kept = (reason: string): Plan => ({ action: "kept", note: `the server no longer has it${reason}` });
  if (locked.pinned) return kept(", but it is pinned");
  if (!prune) return kept(". --prune removes it");
  const folder = join(dir, locked.name);
  const found = lstatSync(folder, { throwIfNoEntry: false });
  if (found && !found.isDirectory()) return notAFolder(folder);
  if (found && !force && !holdsExactly(folder, locked.files)) {
    return kept(", but it was edited here. --force removes it");
  }
  return { action: "removed" };
}

function notAFolder(path: string): Plan {
  return {
    action: "refused",
    note: `${path} is a link or a file, and sync writes only to folders of its own`,
  };
}
