// What each `chat-kit skills` command does.
import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { SdkHttpError } from "@modelcontextprotocol/client";
import { quote } from "../../base/text.ts";
import type { Terminal } from "../../surfaces/cli/terminal.ts";
import type { Skill } from "../../contract/skill.ts";
import { connect } from "../mcp/connect.ts";
import { holdsExactly } from "./local-files.ts";
import { readLock } from "./lock-file.ts";
import { pack, type PackOptions } from "./pack.ts";
import { type ServerSkills, skillsOn } from "./server-skills.ts";
import { changeFolder } from "./skills-folder.ts";
import { outdated, type Report, sync } from "./sync.ts";

/** The flags that the commands share. */
export interface Flags {
  dir: string;
  header?: string[];
  force?: boolean;
  prune?: boolean;
}

/** Where a command's output goes. */
export interface Output {
  terminal: Terminal;
  report: Report;
}

/** A connection to a server. `server` is the address in the form that the lock file stores. */
interface ConnectedServer {
  source: ServerSkills;
  server: string;
  explain(error: unknown): string;
}

async function withServer<T>(
  url: string,
  credentials: { header?: string[] } | undefined,
  terminal: Terminal,
  use: (reached: ConnectedServer) => Promise<T>,
): Promise<T> {
  const token = credentials && process.env.CHAT_KIT_TOKEN;
  const { client, explain, close } = await connect({ url, headers: credentials?.header, token }, terminal);
  const { origin, pathname } = new URL(url);
  try {
    return await use({ source: skillsOn(client), server: origin + pathname.replace(/\/$/, ""), explain });
  } catch (error) {
    throw new Error(explain(error), { cause: error });
  } finally {
    await close();
  }
}

/** Lists a server's skills, or with no address the installed ones. */
export async function listSkills(
  url: string | undefined,
  flags: Flags,
  { terminal, report }: Output,
): Promise<void> {
  if (url !== undefined) {
    for (const offer of await withServer(url, flags, terminal, ({ source }) => source.list())) {
      const { name } = offer;
      await report(
        "problem" in offer ? { name, status: "refused", note: offer.problem } : {
          name,
          status: "offered",
          note: offer.description + (offer.warning ? ` (${offer.warning})` : ""),
        },
      );
    }
    return;
  }
  for (const { name, server, pinned, files } of readLock(flags.dir).values()) {
    const folder = join(flags.dir, name);
    const status = !existsSync(folder) ? "missing" : holdsExactly(folder, files) ? "installed" : "edited";
    await report({ name, status, note: `${pinned ? "pinned, " : ""}from ${server}` });
  }
}

/** Installs a server's skills. */
export function syncSkills(url: string, flags: Flags, { terminal, report }: Output): Promise<void> {
  return withServer(
    url,
    flags,
    terminal,
    ({ source, server, explain }) => sync(source, { ...flags, server }, report, explain),
  );
}

/** Compares the installed skills with a server's. With no address, it asks each server that they came from. */
export async function findOutdated(
  url: string | undefined,
  flags: Flags,
  { terminal, report }: Output,
): Promise<void> {
  const urls = url === undefined
    ? [...new Set([...readLock(flags.dir).values()].map(({ server }) => server))]
    : [url];
  if (!urls.length) {
    throw new Error(`No skills are installed in ${flags.dir}. Check --dir, or sync first.`);
  }
  // A lock file may come with someone else's repository, so an address in it is never sent a token.
  const credentials = url === undefined ? undefined : flags;
  for (const one of urls) {
    const check = withServer(
      one,
      credentials,
      terminal,
      ({ source, server }) => outdated(source, { dir: flags.dir, server }, report),
    );
    await (credentials ? check : check.catch(({ message, cause }) =>
      report({
        name: one,
        status: "refused",
        note: cause instanceof SdkHttpError && [401, 403].includes(cause.status)
          ? `${message}. A token is sent only to an address that you give`
          : message,
      })
    ));
  }
}

/** Pins an installed skill at its current version, or unpins it. */
export function setPinned(
  name: string,
  pinned: boolean,
  { dir }: Flags,
  { report }: Output,
): Promise<unknown> {
  const installed = [...readLock(dir).keys()];
  if (!installed.includes(name)) {
    throw new Error(
      `No skill named ${quote(name)} is installed in ${dir}. It has: ${installed.join(", ") || "none"}`,
    );
  }
  return changeFolder(dir, (folder) => {
    folder.put({ ...folder.lock.get(name)!, pinned: pinned || undefined });
    return report({ name, status: pinned ? "pinned" : "unpinned" });
  });
}

/** Packs the skills of a folder or of a server. */
export async function packSkills(
  from: string,
  flags: PackOptions & Pick<Flags, "header">,
  { terminal, report }: Output,
): Promise<void> {
  // Only a folder needs the SDK's server package.
  const skills = /^https?:\/\//i.test(from)
    ? await withServer(from, flags, terminal, ({ source }) => downloadAll(source))
    : await (await import("../../skills/load-skills.ts")).loadSkills(from);
  pack(skills, flags);
  for (const { name } of skills) {
    await report({ name, status: "packed", note: join(flags.out, "skills", name) });
  }
}

async function downloadAll(source: ServerSkills): Promise<Pick<Skill, "name" | "files">[]> {
  const skills: Pick<Skill, "name" | "files">[] = [];
  for (const offer of await source.list()) {
    if ("problem" in offer) throw new Error(`Cannot pack "${offer.name}": ${offer.problem}`);
    skills.push({ name: offer.name, files: (await source.download(offer)).files });
  }
  if (!skills.length) throw new Error("Cannot pack: the server has no skills");
  return skills;
}
