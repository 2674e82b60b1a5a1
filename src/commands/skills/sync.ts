import { type LockEntry, readLock } from "./lock-file.ts";
import { type Plan, planOffer, planOrphan, type SyncOptions } from "./plan.ts";
import { haveSameFiles, type InvalidSkill, type OfferedSkill, type ServerSkills } from "./server-skills.ts";
import { changeFolder, type SkillsFolder } from "./skills-folder.ts";

/** One line of a command's report. */
export interface Row {
  name: string;
  status: string;
  note?: string;
}

/** Is called for each skill as soon as that skill is done. */
export type Report = (row: Row) => unknown;

/** Brings a folder up to date with a server. If one skill fails, the others are still synced. */
export function sync(
  source: ServerSkills,
  options: SyncOptions,
  report: Report,
  explain: (error: unknown) => string,
): Promise<void> {
  return changeFolder(options.dir, async (folder) => {
    const { offers, orphans } = await compare(source, folder.lock, options.server);
    async function attempt(name: string, work: () => Plan | Promise<Plan>): Promise<void> {
      const { action, note } = await Promise.resolve().then(work)
        .catch((error): Plan => ({ action: "refused", note: explain(error) }));
      await report({ name, status: action, note });
    }

    for (const offer of offers) await attempt(offer.name, () => install(offer, source, folder, options));
    for (const orphan of orphans) {
      await attempt(orphan.name, () => {
        const plan = planOrphan(orphan, options);
        if (plan.action === "removed") folder.remove(orphan.name);
        return plan;
      });
    }
  });
}

async function install(
  listed: OfferedSkill | InvalidSkill,
  source: ServerSkills,
  folder: SkillsFolder,
  options: SyncOptions,
): Promise<Plan> {
  if ("problem" in listed) return { action: "refused", note: listed.problem };
  const { server } = options;
  const locked = folder.lock.get(listed.name);
  const needsFiles = ({ action }: Plan): boolean => action === "added" || action === "updated";
  const first = planOffer(listed, locked, options);
  const { offer, files } = needsFiles(first)
    ? await source.download(listed)
    : { offer: listed, files: undefined };

  // During the download, the server may have changed the skill, and a person may have edited it.
  const plan = files ? planOffer(offer, locked, options) : first;
  const entry = {
    ...locked?.server === server && locked,
    name: offer.name,
    server,
    uri: offer.uri,
    files: offer.files,
  };
  if (needsFiles(plan)) folder.put(entry, files);
  // The files are already right, as after a sync that was killed before it wrote the lock file.
  else if (plan.action === "unchanged" && !(locked && haveSameFiles(locked, offer))) folder.put(entry);
  return plan;
}

/** Reports each skill that differs from its server's, and what a sync would do about it. */
export async function outdated(source: ServerSkills, options: SyncOptions, report: Report): Promise<void> {
  const lock = readLock(options.dir);
  const { offers, orphans } = await compare(source, lock, options.server);
  for (const offer of offers) {
    const locked = lock.get(offer.name);
    const plan: Plan = "problem" in offer
      ? { action: "refused", note: offer.problem }
      : planOffer(offer, locked, options);
    const isCurrent = plan.action === "unchanged" ||
      plan.action === "kept" && locked && haveSameFiles(locked, offer as OfferedSkill);
    if (isCurrent) continue;
    const status = plan.action === "refused"
      ? "refused"
      : !locked || plan.action === "added"
      ? "new"
      : "changed";
    await report({ name: offer.name, status, note: plan.note });
  }
  for (const orphan of orphans) {
    await report({ name: orphan.name, status: "gone", note: planOrphan(orphan, options).note });
  }
}

async function compare(
  source: ServerSkills,
  lock: ReadonlyMap<string, LockEntry>,
  server: string,
): Promise<{ offers: (OfferedSkill | InvalidSkill)[]; orphans: LockEntry[] }> {
  const installed = [...lock.values()].filter((locked) => locked.server === server);
  const offers = await source.list(installed);
  return { offers, orphans: installed.filter(({ name }) => !offers.some((offer) => offer.name === name)) };
}
