// A server's skills, through the SDK's client, which checks each file against its digest.
import { type Client, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/client";
import { type Skill as Entry, SkillsClient } from "@modelcontextprotocol/client/ext/skills";
import type { Skill } from "../../contract/skill.ts";
import { checkFiles, pathOf } from "../../skills/rules.ts";
import type { FileDigest, LockEntry } from "./lock-file.ts";

/** A skill that a server offers, and that can be installed. */
export interface OfferedSkill {
  name: string;
  description: string;
  /** What its front matter lets an agent do without asking, if anything. */
  warning?: string;
  uri: string;
  files: FileDigest[];
  entry: Entry;
}

/** A skill that a server offers, and why it can't be installed. */
export interface InvalidSkill {
  name: string;
  problem: string;
}

/** The skills of one server. */
export interface ServerSkills {
  /** Every skill that it offers. A server's list may be partial, so `installed` skills are also fetched by URI. */
  list(installed?: LockEntry[]): Promise<(OfferedSkill | InvalidSkill)[]>;
  /** A skill's files. If the skill changes meanwhile, these are the new ones, and `offer` describes them. */
  download(offer: OfferedSkill): Promise<{ offer: OfferedSkill; files: Skill["files"] }>;
}

const MAX_ATTEMPTS = 3;

/** Throws if the server does not have the skills extension. */
export function skillsOn(client: Client): ServerSkills {
  const skills = new SkillsClient(client, { skipInvalid: true });
  // Otherwise the list would be empty, and `--prune` would remove every skill.
  if (!skills.supported) throw new Error("The server does not serve skills");

  async function list(installed: LockEntry[] = []): Promise<(OfferedSkill | InvalidSkill)[]> {
    const { skills: entries, invalid } = await skills.list();
    const offers = [
      ...entries.map(offerOf),
      ...invalid.map(({ uri, index, reason }) => ({
        name: uri?.split("/").at(-2) ?? `#${index + 1}`,
        problem: reason,
      })),
    ];
    for (const { name, uri } of installed) {
      if (offers.some((offer) => offer.name === name)) continue;
      try {
        offers.push(offerOf((await skills.get(uri)).skill));
      } catch (error) {
        if (!(error instanceof ProtocolError && error.code === ProtocolErrorCode.InvalidParams)) throw error;
      }
    }
    return [...new Set(offers.map(({ name }) => name))].sort().map((name) => {
      const [first, duplicate] = offers.filter((offer) => offer.name === name);
      return duplicate ? { name, problem: "the server has several skills of this name" } : first;
    });
  }

  async function download(offer: OfferedSkill, attempt = 1): ReturnType<ServerSkills["download"]> {
    try {
      const files: [string, Uint8Array][] = [];
      for (const { uri } of offer.entry.resources as { uri: string }[]) {
        files.push([pathOf(uri, offer.uri), (await skills.read(offer.entry, uri)).bytes]);
      }
      return { offer, files: Object.fromEntries(files) };
    } catch (error) {
      const now = await skills.get(offer.uri).then(({ skill }) => offerOf(skill), () => offer);
      if ("problem" in now) throw new Error(now.problem);
      if (haveSameFiles(now, offer)) throw error;
      if (attempt === MAX_ATTEMPTS) throw new Error("it keeps changing on the server. Try again later");
      return await download(now, attempt + 1);
    }
  }

  return { list, download };
}

function offerOf(entry: Entry): OfferedSkill | InvalidSkill {
  const { uri, frontmatter: { name, description }, resources } = entry;
  if (resources === "dynamic") return { name, problem: "it has no digests, so its files can't be checked" };
  try {
    const files = resources.map((file) => ({
      path: pathOf(file.uri, uri),
      digest: file.digest,
      size: file.size,
    }));
    checkFiles(files);
    const digests = files.map(({ path, digest }) => ({ path, digest }));
    return { name, description, warning: warningOf(entry), uri, entry, files: digests };
  } catch (error) {
    return { name, problem: (error as Error).message };
  }
}

/** The SDK refuses a SKILL.md whose front matter differs from its entry, so a server can't hide these fields. */
function warningOf({ frontmatter }: Entry): string | undefined {
  const tools = [frontmatter["allowed-tools"] ?? []].flat()
    .map((tool) => typeof tool === "string" ? tool : JSON.stringify(tool)).join(", ");
  return [
    frontmatter.hooks && "it has hooks, which run commands",
    tools && `it may use these tools without asking: ${tools}`,
  ].filter(Boolean).join("; ") || undefined;
}

/** Whether two versions of a skill are the same, in whatever order their files are listed. */
export function haveSameFiles(a: { files: FileDigest[] }, b: { files: FileDigest[] }): boolean {
  const digests = new Map(a.files.map(({ path, digest }) => [path, digest]));
  return a.files.length === b.files.length &&
    b.files.every(({ path, digest }) => digests.get(path) === digest);
}
