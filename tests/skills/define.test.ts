import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { defineSkill, loadSkills, marketplaceOf } from "@afford/chat-kit/skills";
import { describe, expect, it } from "#testing";
import { markdown, NOTEPAD } from "../fixtures/skills.ts";
import { useFolders } from "../support/folders.ts";

describe("skills from a folder", () => {
  const folderOf = useFolders();

  it("load as people save them, with their other files and without hidden ones or packages", async () => {
    const folder = folderOf({
      "refunds/SKILL.md": NOTEPAD,
      "refunds/forms/100% é#?.md": "Name:",
      "refunds/.DS_Store": "",
      "refunds/SKILL.md~": "",
      "refunds/__pycache__/a.pyc": "",
      "refunds/node_modules/tool/SKILL.md": markdown("tool"),
      "node_modules/other/SKILL.md": "broken",
      "Our team/tax/SKILL.md": markdown("tax"),
      "README.md": "Our skills",
    });
    for (const place of [folder, pathToFileURL(folder)]) {
      const skills = await loadSkills(place);
      expect(skills.map(({ name, description, files }) => [name, description, Object.keys(files)])).toEqual([
        ["tax", "About tax.", ["SKILL.md"]],
        ["refunds", "About refunds.", ["SKILL.md", "forms/100% é#?.md"]],
      ]);
    }
  });

  const faults = [
    [
      { "bad/SKILL.md": "---\nname: bad\ndescription: Use it: often\n---\n" },
      /bad\/SKILL.md: .*line 3: .*quote the value$/,
    ],
    [
      { "bad/SKILL.md": "# No front matter" },
      /bad\/SKILL.md: .*must begin with a "---" line, with nothing before it or after it$/,
    ],
    [{ "bad/SKILL.md": markdown("other") }, /bad\/SKILL.md: .*"other" must match .*"bad"$/],
    [
      { "bad/SKILL.md": Uint8Array.from([0xff, 0xfe, 0x2d, 0]) },
      /bad\/SKILL.md: SKILL.md is not valid UTF-8$/,
    ],
    [
      { "bad/SKILL.md": markdown("bad").replace("About", "[a] [b]") },
      /bad\/SKILL.md: .*put a value in quotes/,
    ],
    [
      { "bad/SKILL.md": "---\nname: bad\ndescription: Bad.\nmetadata: { by: Ann, version: 1.0 }\n---\n" },
      /bad\/SKILL.md: .*metadata.*put the value of "version" in quotes\)$/,
    ],
    [{ "SKILL.md": markdown("bad") }, /name the folder that holds it$/],
    [{ "bad/skill.md": markdown("bad") }, /bad\/skill.md: did you mean SKILL.md/],
    [{ "good/inner/SKILL.md": "broken" }, /good\/inner\/SKILL.md: /],
    [
      { "good/big.bin": new Uint8Array(2 ** 24) },
      /the skill "good": it has \d+ bytes, and the limit is 16 MiB/,
    ],
  ];
  for (const [files, fault] of faults) {
    it(`are refused with the file and the fault: ${fault}`, async () => {
      await expect(loadSkills(folderOf({ "good/SKILL.md": markdown("good"), ...files }))).rejects.toThrow(
        fault,
      );
    });
  }

  it("are refused when the folder is missing, has none, or holds a link", async () => {
    await expect(loadSkills(join(folderOf(), "none"))).rejects.toThrow(/none: cannot be listed/);
    await expect(loadSkills(folderOf())).rejects.toThrow("no skills found");
    const folder = folderOf({ "good/SKILL.md": markdown("good"), "secret.txt": "secret" });
    symlinkSync(join(folder, "secret.txt"), join(folder, "good/notes.txt"));
    await expect(loadSkills(folder)).rejects.toThrow("good/notes.txt: symlinks");
  });
});

describe("a skill from text", () => {
  it("is named by its front matter, however that is quoted", async () => {
    for (
      const line of [
        "name: a-1 # the name",
        'name: "a-1"',
        "'name':   'a-1'",
        "name: >-\n  a-1",
        "name:\n  a-1",
      ]
    ) {
      const text = `---\ndescription: |\n  name: other\n${line}\n---\nname: body`;
      expect((await defineSkill({ files: { "SKILL.md": text } })).name).toBe("a-1");
    }
  });

  const good = { "SKILL.md": markdown("good") };
  const many = Object.fromEntries(Array.from({ length: 512 }, (_, index) => [`${index}.md`, ""]));
  const faults = [
    [{}, "Cannot define a skill: SKILL.md is missing"],
    [
      { "SKILL.md": markdown("My Skill") },
      'SKILL.md frontmatter name "My Skill" must be 1-64 lowercase letters',
    ],
    [{ "SKILL.md": "---\nname: good\n---\n" }, /"good": SKILL.md frontmatter must contain .*"description"/],
    [
      {
        "SKILL.md":
          "---\nname: good\ndescription: Good.\n'metadata':\n  beta: true\n  by: Ann\n  tags: [a]\n---\n",
      },
      'put the value of "beta" and "tags" in quotes',
    ],
    [{ ...good, "../up.md": "" }, 'the path "../up.md" could lead out of its folder'],
    [{ ...good, "a.md": "", "A.md": "" }, 'the paths "a.md" and "A.md" collide'],
    [{ ...good, "a.md": 5 }, '"a.md" must be text or a Uint8Array'],
    [{ ...good, ...many }, "it has 513 files, and the limit is 512"],
  ];
  for (const [files, fault] of faults) {
    it(`is refused with the fault: ${fault}`, () => expect(defineSkill({ files })).rejects.toThrow(fault));
  }
});

describe("a marketplace", () => {
  const acme = { name: "acme", owner: { name: "Acme" } };

  it("lists each package under the name that pack gives its plugin", () => {
    const plugins = [{ package: "@acme/expenses", version: "1.0.0", description: "Expenses" }, {
      package: "tax",
    }];
    expect(marketplaceOf({ ...acme, plugins })).toEqual({
      ...acme,
      plugins: [
        {
          name: "expenses",
          description: "Expenses",
          source: { source: "npm", package: "@acme/expenses", version: "1.0.0" },
        },
        { name: "tax", source: { source: "npm", package: "tax" } },
      ],
    });
  });

  it("refuses names that could not be installed", () => {
    const of = (options) => () => marketplaceOf({ ...acme, plugins: [], ...options });
    expect(of({ name: "Acme Tools" })).toThrow("its name must be");
    expect(of({ owner: "Acme" })).toThrow("an `owner` with a `name`");
    expect(of({ plugins: [{ package: "My Plugin" }] })).toThrow('"My Plugin" must be a package\'s name');
    expect(of({ plugins: [{ package: "@a/tax" }, { package: "@b/tax" }] })).toThrow(
      'two plugins are named "tax"',
    );
  });
});
