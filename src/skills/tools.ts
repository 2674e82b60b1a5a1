// `skill_list` and `skill_get`, for clients that don't have the skills extension. They are a kit of their own,
// so their arguments and refusals follow the same rules as every other tool's.
import * as v from "valibot";
import { quote } from "../base/text.ts";
import { ChatKitError } from "../contract/error.ts";
import type { CapabilityInfo, Kit } from "../contract/kit.ts";
import type { Skill } from "../contract/skill.ts";
import type { Envelope } from "../contract/wire.ts";
import { createKit } from "../core/create-kit.ts";
import { initKit } from "../core/declare/define.ts";
import { contentOf } from "./content.ts";

type FilesFor = (skill: Skill, visible: CapabilityInfo[]) => Promise<Skill["files"]>;

interface Context {
  skills: readonly Skill[];
  filesFor: FilesFor;
}

/** The principal of these tools is the list of the served kit's capabilities that the caller may see. */
const { defineCapability } = initKit<Context, CapabilityInfo[]>();

const annotations = { openWorldHint: false };
const MAX_LISTED_FILES = 100;

/** How much of a file one result has. With the rest of the result, it stays below what clients cut. */
const PART_BYTES = 8000;

const list = defineCapability({
  name: "skill_list",
  title: "List skills",
  description:
    "List this server's skills, which are guides to its tools. Before a task, read its skill with skill_get.",
  readOnly: true,
  annotations,
  view: v.object({ skills: v.array(v.object({ name: v.string(), description: v.string() })) }),
  execute: (_, { ctx }) => ({ data: { skills: [...ctx.skills] } }),
});

const Page = v.object({
  name: v.string(),
  path: v.string(),
  text: v.optional(v.string()),
  next_offset: v.optional(v.number()),
  other_files: v.optional(v.array(v.string())),
});

const get = defineCapability({
  name: "skill_get",
  title: "Read a skill",
  description: "Read a skill from skill_list, or one of its other files.",
  readOnly: true,
  annotations,
  input: v.object({
    name: v.pipe(v.string(), v.description("The skill's name")),
    path: v.optional(v.pipe(v.string(), v.description("One of its files")), "SKILL.md"),
    offset: v.optional(
      v.pipe(
        v.number(),
        v.integer(),
        v.minValue(0),
        v.description("The next_offset of the previous part of a long file"),
      ),
    ),
  }),
  view: Page,
  async execute({ name, path: given, offset = 0 }, { ctx, principal }) {
    const skill = ctx.skills.find((one) => one.name === name.trim().toLowerCase().replace(/[_ ]/g, "-"));
    if (!skill) throw notFound(`No skill is named ${quote(name)}`, ctx.skills.map((one) => one.name));
    const files = await ctx.filesFor(skill, principal);
    const paths = Object.keys(files);
    // A model copies a link from SKILL.md as it is written, which may be "./rates.md".
    const path = given.trim().replace(/^\.?\//, "") || "SKILL.md";
    if (!paths.includes(path)) throw notFound(`The skill has no file ${quote(given)}`, paths);

    const data = { name: skill.name, path };
    const content = contentOf(files, path);
    if ("bytes" in content) {
      return {
        data,
        attachments: [{ data: content.bytes, mimeType: "application/octet-stream", name: path }],
      };
    }
    const others = path === "SKILL.md" && !offset ? paths.filter((one) => one !== path) : [];
    const other_files = others.length ? others.slice(0, MAX_LISTED_FILES) : undefined;
    return { data: { ...data, ...pageOf(content.text, offset), other_files } };
  },
});

function pageOf(whole: string, offset: number): { text: string; next_offset?: number } {
  const { read } = new TextEncoder().encodeInto(whole.slice(offset), new Uint8Array(PART_BYTES));
  const end = offset + read;
  return { text: whole.slice(offset, end), next_offset: end < whole.length ? end : undefined };
}

function notFound(message: string, choices: string[]): ChatKitError {
  return new ChatKitError(
    "NOT_FOUND",
    `${message}. Choose from: ${choices.slice(0, MAX_LISTED_FILES).join(", ")}`,
  );
}

/** The two tools, for whoever may use `served`. */
export function skillTools(skills: readonly Skill[], served: Kit, filesFor: FilesFor): Kit {
  const kit: Kit = createKit({
    capabilities: [list, get],
    ctx: { skills, filesFor },
    principal: (auth) => served.listFor(auth),
  });
  return {
    ...kit,
    // A model reads Markdown better as it is than inside JSON.
    describe(name, result): string {
      const { text, next_offset, other_files } = (result as Envelope<v.InferOutput<typeof Page>>).data;
      if (text === undefined) return kit.describe(name, result);
      return [
        text,
        next_offset && `[There is more. Call skill_get again with offset ${next_offset}.]`,
        other_files && `[Other files, for skill_get's path: ${other_files.join(", ")}]`,
      ].filter(Boolean).join("\n\n");
    },
  };
}
