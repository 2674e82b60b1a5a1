import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { defineSkill } from "@afford/chat-kit/skills";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "#testing";
import { CONTROL, createShop, NASTY } from "../../fixtures/shop.ts";
import { markdown, NOTEPAD, shopWithSkills } from "../../fixtures/skills.ts";
import { runIn } from "../../support/cli-session.ts";
import { filesIn, useFolders, writeInto } from "../../support/folders.ts";
import { type Child, inRepo, start } from "../../support/processes.ts";
import { gate } from "../../support/promises.ts";
import { serveKit } from "../../support/servers.ts";
import { serveSkills, version } from "../../support/skill-server.ts";

const LOCK = "chat-kit-skills.lock";

describe("chat-kit skills", () => {
  const folderOf = useFolders();
  const open = [];
  const keep = (one) => (open.push(one), one);
  let session: Child;
  beforeAll(() => void (session = start("tests/fixtures/skills-session.ts")));
  afterEach(() => Promise.all(open.splice(0).map((one) => one.close())));
  afterAll(() => session.stop());

  /** The exit code, and then each line of output. */
  async function run(...argv: string[]) {
    const { code, stdout, stderr } = await runIn(session, "clerk", argv);
    return [code, ...`${stdout}${stderr}`.trimEnd().split("\n").map((line) => line.replace(/ +/, " "))];
  }

  /** A server, and a folder that has its skills. */
  async function synced(skills = { tax: version("tax", "1", "old.md", "ref/a.md") }) {
    const server = keep(await serveSkills(skills));
    const dir = join(folderOf(), "skills");
    const inDir = (...argv: string[]) => run(...argv, "--dir", dir);
    const sync = (...flags: string[]) => inDir("sync", server.url, ...flags);
    expect(await sync()).toEqual([0, ...Object.keys(skills).sort().map((name) => `added ${name}`)]);
    return { server, dir, inDir, sync, files: (name = "tax") => filesIn(join(dir, name)) };
  }

  it("installs a kit's skills as their caller sees them, and keeps no secret", async () => {
    const { kit, options } = await shopWithSkills();
    const { mcp } = keep(await serveKit(kit, options));
    const dir = folderOf();
    expect(await run("list", mcp)).toEqual([
      0,
      "offered refunds: About refunds.",
      'offered shop: Orders: "all" of them, and # more',
    ]);
    expect(await run("sync", `${mcp}?key=secret`, "--dir", dir)).toEqual([0, "added refunds", "added shop"]);
    const files = filesIn(dir);
    expect(Object.keys(files).sort()).toEqual([
      LOCK,
      "refunds/SKILL.md",
      "refunds/forms/é 1.md",
      "refunds/logo.png",
      "shop/SKILL.md",
    ]);
    expect(files["refunds/SKILL.md"]).toBe(NOTEPAD);
    expect(JSON.stringify(files)).not.toMatch(/purge|secret|clerk/);
    expect(await run("sync", `${mcp}/`, "--dir", dir, "-H", "Authorization: Bearer admin")).toEqual([
      0,
      "unchanged refunds",
      "updated shop",
    ]);
  });

  it("says what a skill lets an agent do without asking, before and when it installs it", async () => {
    const skillWith = (name: string, line: string) =>
      defineSkill({ files: { "SKILL.md": markdown(name).replace("\n---", `\n${line}\n---`) } });
    const skills = [
      await skillWith("a", 'allowed-tools: "Bash(git:*) Read\\e"'),
      await skillWith("b", "allowed-tools: [Bash, Read]\nhooks: { Stop: [] }"),
    ];
    const { mcp } = keep(await serveKit(createShop(), { skills }));
    const dir = folderOf();
    const a = "it may use these tools without asking: Bash(git:*) Read\\u001b";
    const b = "it has hooks, which run commands; it may use these tools without asking: Bash, Read";
    expect(await run("list", mcp)).toEqual([0, `offered a: About a. (${a})`, `offered b: About b. (${b})`]);
    expect(await run("outdated", mcp, "--dir", dir)).toEqual([1, `new a: ${a}`, `new b: ${b}`]);
    expect(await run("sync", mcp, "--dir", dir)).toEqual([0, `added a: ${a}`, `added b: ${b}`]);
    expect(await run("sync", mcp, "--dir", dir)).toEqual([0, "unchanged a", "unchanged b"]);
  });

  it("refuses a skill whose allowed-tools the server left out of its list", async () => {
    const text = markdown("tax").replace("\n---", "\nallowed-tools: Bash\n---");
    const { url } = keep(await serveSkills({ tax: { "SKILL.md": text } }));
    expect(await run("sync", url, "--dir", folderOf()))
      .toEqual([1, expect.stringMatching(/^refused tax: .*frontmatter/i)]);
  });

  it("follows new, changed and removed skills, which outdated tells of first", async () => {
    const { server, dir, inDir, sync, files } = await synced({
      tax: version("tax", "1", "old.md"),
      gone: version("gone", "1"),
    });
    expect(await inDir("outdated")).toEqual([0, "No skill is outdated."]);
    server.skills = {
      tax: version("tax", "2", "new.md", "__proto__/constructor"),
      fresh: version("fresh", "1"),
    };
    const before = filesIn(dir);
    const orphan = "gone: the server no longer has it. --prune removes it";
    expect(await inDir("outdated", server.url)).toEqual([1, "new fresh", "changed tax", `gone ${orphan}`]);
    expect(filesIn(dir)).toEqual(before);
    expect(await sync()).toEqual([0, "added fresh", "updated tax", `kept ${orphan}`]);
    expect(files()).toEqual(server.skills.tax);
    expect(await sync("--prune")).toEqual([0, "unchanged fresh", "unchanged tax", "removed gone"]);
    expect(readdirSync(dir).sort()).toEqual([LOCK, "fresh", "tax"]);
  });

  it("leaves a pinned skill alone, even with --force and --prune", async () => {
    const { server, inDir, sync, files } = await synced();
    const first = server.skills.tax;
    expect(await inDir("pin", "tax")).toEqual([0, "pinned tax"]);
    expect(await inDir("list")).toEqual([0, `installed tax: pinned, from ${server.url}`]);
    server.skills = {};
    expect(await sync("--force", "--prune")).toEqual([
      0,
      "kept tax: the server no longer has it, but it is pinned",
    ]);
    server.skills = { tax: version("tax", "2") };
    expect([await sync("--force"), files()]).toEqual([[0, "kept tax: it is pinned"], first]);
    expect(await inDir("outdated")).toEqual([1, "changed tax: it is pinned"]);
    expect([await inDir("unpin", "tax"), await sync()]).toEqual([[0, "unpinned tax"], [0, "updated tax"]]);
    expect(await inDir("pin", "taxes")).toEqual([
      1,
      expect.stringMatching(/"taxes" is installed in .* It has: tax$/),
    ]);
  });

  const edits = {
    "a changed file": (folder) => writeInto(folder, { "old.md": "mine" }),
    "a new file": (folder) => writeInto(folder, { ".notes": "mine" }),
    "a deleted file": (folder) => rmSync(join(folder, "old.md")),
  };
  for (const [name, edit] of Object.entries(edits)) {
    it(`keeps ${name} unless it is forced`, async () => {
      const { server, dir, inDir, sync, files } = await synced();
      edit(join(dir, "tax"));
      const edited = files();
      expect([(await inDir("list"))[1], (await inDir("outdated"))[0]]).toEqual([
        expect.stringMatching(/^edited tax/),
        0,
      ]);
      server.skills = {};
      expect((await sync("--prune"))[1]).toContain("but it was edited here");
      server.skills = { tax: version("tax", "2") };
      expect([await sync(), files()]).toEqual([
        [0, "kept tax: it was edited here. --force replaces it"],
        edited,
      ]);
      expect([await sync("--force"), files()]).toEqual([[0, "updated tax"], server.skills.tax]);
    });
  }

  it("takes git's line ends and a desktop's litter for no edit, and restores a deleted skill", async () => {
    const { server, dir, sync } = await synced();
    const crlf = (path) => ({ [path]: readFileSync(join(dir, path), "utf8").replaceAll("\n", "\r\n") });
    writeInto(dir, {
      ...crlf("tax/SKILL.md"),
      ...crlf(LOCK),
      "tax/.DS_Store": "",
      "tax/ref/__pycache__/a.pyc": "",
    });
    server.skills.tax = version("tax", "2");
    expect(await sync()).toEqual([0, "updated tax"]);
    rmSync(join(dir, "tax"), { recursive: true });
    expect(await sync()).toEqual([0, "added tax"]);
  });

  it("keeps a folder of one's own, an edit made during the download, and a skill that is only unlisted", async () => {
    const { server, dir, sync, files } = await synced();
    writeInto(dir, { "mine/SKILL.md": "mine" });
    server.skills = { mine: version("mine", "1"), tax: version("tax", "2") };
    server.beforeRead = () => void writeInto(dir, { "tax/old.md": "edited meanwhile" });
    server.alterList = (entries) => entries.pop();
    expect(await sync("--prune")).toEqual([
      0,
      "kept mine: its folder was not installed by sync. --force replaces it",
      "kept tax: it was edited here. --force replaces it",
    ]);
    expect([files("mine"), files()["old.md"]]).toEqual([{ "SKILL.md": "mine" }, "edited meanwhile"]);
  });

  it("installs one whole version of a skill that changes midway, and gives up on one that never rests", async () => {
    const { server, sync, files } = await synced();
    const next = (label) => void (server.skills.tax = version("tax", label, "a.md", "b.md"));
    next("2");
    server.beforeRead = (path) => path === "b.md" ? next("3") : undefined;
    expect([await sync(), files()]).toEqual([[0, "updated tax"], version("tax", "3", "a.md", "b.md")]);
    let label = 4;
    next("4");
    server.beforeRead = () => next(String(++label));
    expect(await sync()).toEqual([1, "refused tax: it keeps changing on the server. Try again later"]);
    expect(files()).toEqual(version("tax", "3", "a.md", "b.md"));
  });

  it("leaves the old files whole when it is killed, and is not run twice at once", async () => {
    const { server, dir, sync, files } = await synced();
    const [first, reading] = [server.skills.tax, gate()];
    server.skills.tax = version("tax", "2", "a.md");
    server.beforeRead = (path) => path === "a.md" ? (reading.open(), gate().opened) : undefined;
    const killed = start("src/commands/bin.ts", { args: ["skills", "sync", server.url, "--dir", dir] });
    await reading.opened;
    server.beforeRead = () => {};
    expect(await sync()).toEqual([1, expect.stringContaining(`Process ${killed.process.pid} is changing`)]);
    await killed.stop();
    expect(files()).toEqual(first);

    // As if it had got as far as the first of its two renames.
    renameSync(join(dir, "tax"), join(dir, `.chat-kit-work-${killed.process.pid}/old/tax`));
    server.skills = {};
    expect([(await sync())[0], files(), readdirSync(dir).sort()]).toEqual([0, first, [LOCK, "tax"]]);
  });

  const listing = (uri: string, size = 1) => ({ uri, size, digest: `sha256:${"0".repeat(64)}` });
  const adding = (...files) => ([entry]) => entry.resources.push(...files);
  const lies = {
    "is outside the skill directory": adding(listing("file:///evil")),
    'resource "skill://tax/..%2Fevil" is outside': adding(listing("skill://tax/..%2Fevil")),
    '"..\\\\evil" could lead out of its folder': adding(listing("skill://tax/..%5Cevil")),
    '".git/config" could lead out': adding(listing("skill://tax/.git/config")),
    '"SKILL.md" and "skill.md" collide': adding(listing("skill://tax/skill.md")),
    "it has 513 files, and the limit is 512": adding(
      ...Array.from({ length: 512 }, (_, at) => listing(`skill://tax/${at}`)),
    ),
    "and the limit is 16 MiB": adding(listing("skill://tax/big", 2 ** 24)),
    "it has no digests": ([entry]) => entry.resources = "dynamic",
    "several skills of this name": (entries) =>
      entries.push(JSON.parse(JSON.stringify(entries[0]).replaceAll("//tax", "//other/tax"))),
    "must be 1-64 lowercase": ([entry]) => entry.frontmatter.name = `../${NASTY}`,
  };
  it("refuses a skill that is unsafe or too large, with the cause, and still installs the others", async () => {
    const { server, dir, sync, files } = await synced();
    const first = server.skills.tax;
    for (const [index, [cause, lie]] of Object.entries(lies).entries()) {
      server.skills = { tax: version("tax", "2"), well: version("well", String(index)) };
      server.alterList = lie;
      const [code, tax, well] = await sync("--prune", "--force");
      expect([code, tax, well]).toEqual([
        1,
        expect.stringContaining(cause),
        expect.stringMatching(/^(added|updated) well/),
      ]);
      expect(tax).toMatch(/^refused tax: /);
      expect(tax).not.toMatch(CONTROL);
    }
    server.alterList = () => {};
    server.skills.tax = version("tax", "2", "a.md");
    server.beforeRead = (path) => path === "a.md" ? "3" : undefined;
    expect((await sync())[1]).toMatch(/^refused tax: .*a\.md.*digest/);
    expect([files(), readdirSync(join(dir, ".."))]).toEqual([first, ["skills"]]);
  });

  it("never writes or removes through a link", async () => {
    const { server, dir, sync, files } = await synced();
    const outside = folderOf({ "a.md": "outside" });
    rmSync(join(dir, "tax/ref"), { recursive: true });
    symlinkSync(outside, join(dir, "tax/ref"));
    symlinkSync(outside, join(dir, "linked"));
    server.skills = { linked: version("linked", "1", "a.md"), tax: version("tax", "2", "ref/a.md") };
    expect(await sync("--force")).toEqual([
      1,
      expect.stringMatching(/^refused linked: .* is a link or a file/),
      "updated tax",
    ]);
    expect([filesIn(outside), files()]).toEqual([{ "a.md": "outside" }, server.skills.tax]);
  });

  it("refuses a name that another server's skill has, and prunes only a server's own", async () => {
    const { server, dir, inDir, files } = await synced();
    const other = keep(await serveSkills({ tax: version("tax", "other") }));
    expect(await inDir("sync", other.url, "--force")).toEqual([
      1,
      expect.stringContaining(`came from ${server.url}. To switch, delete`),
    ]);
    other.skills = {};
    expect([await inDir("sync", other.url, "--prune"), files()]).toEqual([
      [0, "No skills."],
      server.skills.tax,
    ]);
    other.skills = { tax: server.skills.tax };
    rmSync(join(dir, "tax"), { recursive: true });
    await inDir("pin", "tax");
    expect((await inDir("sync", other.url))[1]).toBe(
      "kept tax: it is pinned, but its folder is gone. Unpin it",
    );
    await inDir("unpin", "tax");
    expect([await inDir("sync", other.url), await inDir("list")]).toEqual([[0, "added tax"], [
      0,
      `installed tax: from ${other.url}`,
    ]]);
  });

  it("sends the token only to an address on the command line", async () => {
    const { server, inDir } = await synced();
    expect([...server.tokens]).toEqual(["Bearer clerk"]);
    server.tokens.clear();
    await inDir("outdated");
    expect([...server.tokens]).toEqual([undefined]);
  });

  it("says that it sent no token, where an address from the lock file asks for one", async () => {
    const { server, inDir } = await synced();
    server.needsToken = true;
    expect((await inDir("outdated"))[1]).toMatch(
      /HTTP 401.*A token is sent only to an address that you give$/,
    );
  });

  it("opens a lock file of format 1, and changes nothing under one that it can't read", async () => {
    const dir = folderOf(
      Object.fromEntries(
        Object.entries(version("tax", "1", "ref/a.md")).map(([path, text]) => [`tax/${path}`, text]),
      ),
    );
    cpSync(inRepo("tests/fixtures/dumps/skills-1.lock"), join(dir, LOCK));
    expect(await run("list", "--dir", dir)).toEqual([
      0,
      "installed tax: pinned, from https://example.com/mcp",
    ]);

    const { url } = keep(await serveSkills({ tax: version("tax", "2") }));
    const good = readFileSync(join(dir, LOCK), "utf8");
    const broken = {
      "it is not JSON": `<<<<<<< HEAD\n${good}`,
      "a newer chat-kit wrote it": good.replace('"version": 1', '"version": 2'),
      "skills.0.name is not valid": good.replace('"tax"', '"../tax"'),
    };
    for (const [fault, text] of Object.entries(broken)) {
      const before = filesIn(writeInto(dir, { [LOCK]: text }));
      expect([await run("sync", url, "--dir", dir, "--force", "--prune"), filesIn(dir)]).toEqual([[
        1,
        expect.stringContaining(fault),
      ], before]);
    }
  });

  it("says when a server has no skills, or the command is wrong", async () => {
    const { mcp } = keep(await serveKit(createShop()));
    const dir = join(folderOf(), "skills");
    expect([await run("sync", mcp, "--dir", dir), existsSync(dir)]).toEqual([[
      1,
      "The server does not serve skills",
    ], false]);
    expect(await run("outdated", "--dir", dir)).toEqual([
      1,
      expect.stringContaining("No skills are installed in"),
    ]);
    const file = join(folderOf({ file: "" }), "file");
    for (
      const argv of [["list", "--dir", file], ["list", "--dir", ""], [], ["sink"], ["sync"], [
        "sync",
        "example.com",
      ]]
    ) {
      expect((await run(...argv))[0]).toBe(2);
    }
  });

  describe("pack", () => {
    const pack = (from, out, ...flags) =>
      run("pack", from, "--out", out, "--name", "@acme/guides", "--version", "1.0.0", ...flags);

    it("writes a plugin, and replaces only what it wrote", async () => {
      const out = folderOf({ "README.md": "mine", "skills/mine/SKILL.md": "mine" });
      expect((await pack(folderOf({ "old/SKILL.md": markdown("old") }), out))[0]).toBe(0);
      writeInto(out, { "package.json": filesIn(out)["package.json"].replace("{", '{"license":"MIT",') });
      const server = keep(await serveSkills({ tax: version("tax", "1", "ref/a.md") }));
      expect((await pack(server.url, out, "--version", "1.1.0", "--description", "Guides"))[0]).toBe(0);

      const { "package.json": npm, ".claude-plugin/plugin.json": plugin, ...others } = filesIn(out);
      expect(JSON.parse(plugin)).toEqual({ name: "guides", version: "1.1.0", description: "Guides" });
      expect(JSON.parse(npm)).toMatchObject({ name: "@acme/guides", version: "1.1.0", license: "MIT" });
      expect(others).toEqual({
        "README.md": "mine",
        "skills/mine/SKILL.md": "mine",
        "skills/tax/SKILL.md": markdown("tax", "1"),
        "skills/tax/ref/a.md": "1",
      });
    });

    it("writes nothing over a project, its own source or a link, or with a bad name", async () => {
      const source = folderOf({ "skills/tax/SKILL.md": markdown("tax") });
      const linked = folderOf();
      mkdirSync(join(source, "empty"));
      symlinkSync(join(source, "empty"), join(linked, "skills"));
      for (
        const [out, path] of [[folderOf({ "package.json": "{}" }), "package.json"], [source, "skills/tax"], [
          linked,
          "skills",
        ]]
      ) {
        const before = filesIn(out);
        expect([await pack(join(source, "skills"), out), filesIn(out)])
          .toEqual([[1, expect.stringContaining(`pack did not write its ${path}.`)], before]);
      }
      for (const flags of [["--out", join(source, "out")], ["--name", "My Guides"], ["--version", "1.0"]]) {
        expect(await pack(source, linked, ...flags)).toEqual([
          2,
          expect.stringContaining(`${flags[0]} must be`),
        ]);
      }
    });
  });
});
