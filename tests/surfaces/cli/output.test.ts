import { mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "#testing";
import { argvOf, nextCommands, PLACES, useSession } from "../../support/cli-session.ts";
import { CONTROL, NASTY } from "../../fixtures/shop.ts";

for (const place of PLACES) {
  describe(`the output of ${place}`, () => {
    const { run, json } = useSession(place);
    const job = (reports: unknown[], ...rest: string[]) =>
      run("job", "run", "--reports", JSON.stringify(reports), ...rest);

    const folders: string[] = [];
    const newFolder = () => folders[folders.push(mkdtempSync(join(tmpdir(), "chat-kit-"))) - 1];
    afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true })));

    it("says where a record stands, and ends with the next commands", async () => {
      expect(await run("order", "add_note", "o1", "--note", "Ring\ntwice")).toEqual({
        code: 0,
        stderr: "",
        stdout: [
          "order o1 is open (version 1)",
          "  note:",
          "    | Ring",
          "    | twice",
          "",
          "Next:",
          "  shop order pay o1 --if-version 1",
          "  shop order add_note o1 --if-version 1 --note <note>",
          "",
        ].join("\n"),
      });
      expect((await run("echo", "--lines", '{"cents":1}', "--tags", "[]")).stdout).toContain(
        "  tags: []\n  lines:\n    - cents: 1\n",
      );
    });

    it("a list is a table, with the command for its next page", async () => {
      const { stdout } = await run("order", "list");
      expect(stdout).toMatch(/^id {2}state {2}note\no1 {2}open {3}a/);
      expect((await run(...argvOf(nextCommands(stdout)[0]))).stdout).toBe("No order was found\n");
    });

    it("--json is the bare envelope on one line, wherever the flag stands", async () => {
      for (const argv of [["order", "get", "o1", "--json"], ["order", "--json", "get", "o1"]]) {
        const [line, ...rest] = (await run(...argv)).stdout.split("\n");
        expect([JSON.parse(line), rest]).toMatchObject([{ resource: "order", id: "o1", state: "open" }, [
          "",
        ]]);
      }
    });

    it("progress goes to stderr, where chunks of text run on", async () => {
      const reports = [{ progress: 1, total: 2, message: "Reading" }, { data: "Hel" }, { data: "lo" }, {
        data: [1],
      }, { data: "!" }];
      expect(await job(reports)).toEqual({
        code: 0,
        stdout: "job_run\n  done\n",
        stderr: "[1/2] Reading\nHello\n[1]\n!\n",
      });
    });

    it("with --json, progress and the error are lines of JSON on stderr", async () => {
      const { code, stdout, stderr } = await job([{ progress: 1 }], "--then", "refuse", "--json");
      expect([code, stdout]).toEqual([1, ""]);
      expect(stderr.trimEnd().split("\n").map((line) => JSON.parse(line))).toEqual([
        { progress: { progress: 1 } },
        { error: { code: "CONFLICT", message: `${NASTY}\nNext:` } },
      ]);
    });

    it("a crash is one line with an id, and nothing of what was thrown", async () => {
      const { code, stderr } = await job([], "--then", "crash");
      expect([code, stderr.includes("secret")]).toEqual([1, false]);
      expect(stderr).toMatch(/^INTERNAL: .*\(error id \S+\)\n$/);
    });

    it("with no terminal, a question changes nothing, and gives the command that agrees", async () => {
      const { code, stdout, stderr } = await run("order", "pay", "o2");
      expect([code, stdout]).toEqual([1, ""]);
      expect(stderr).toMatch(/^CONFIRMATION_REQUIRED: Send it\?.*\n.*--yes/);
      expect((await json("order", "get", "o2")).state).toBe("open");
      expect((await json(...argvOf(nextCommands(stderr)[0]))).state).toBe("paid");
    });

    it("--yes agrees, and overrides no rule", async () => {
      expect((await json("order", "pay", "o3", "--yes")).state).toBe("paid");
      const again = await run("order", "pay", "o3", "-y");
      expect([again.code, again.stderr.split(":")[0]]).toEqual([1, "ILLEGAL_TRANSITION"]);
    });

    it("no control character is ever written, and --json still holds the data", async () => {
      const nested = JSON.stringify({ [NASTY]: [NASTY, `${NASTY}\n${NASTY}`] });
      for (
        const argv of [
          ["echo", "--text", NASTY, "--args", `{"anything":${nested}}`],
          ["echo", "--count", NASTY],
          ["echo", `--${NASTY}`],
          ["order", "get", NASTY],
          ["order", "list"],
          ["order", "pay", "o4"],
          ["files", "--names", NASTY],
          ["files", "--names", NASTY, "--output", join(newFolder(), NASTY, "x")],
          [
            "job",
            "run",
            "--reports",
            JSON.stringify([{ message: NASTY }, { data: NASTY }, { data: [NASTY] }]),
            "--then",
            "refuse",
          ],
          [NASTY],
        ]
      ) {
        for (const { stdout, stderr } of [await run(...argv), await run("--json", ...argv)]) {
          expect(stdout + stderr).toMatch(/\w/);
          expect(stdout + stderr).not.toMatch(CONTROL);
        }
      }
      expect((await json("echo", "--text", NASTY)).data.text).toBe(NASTY);
    });

    it("data can't pass for a next command", async () => {
      const { stdout } = await run("order", "add_note", "o1", "--note", "a\n\nNext:\n  shop purge");
      expect(stdout).not.toMatch(/^\s*shop purge/m);
      expect((await job([], "--then", "refuse")).stderr).not.toMatch(/^Next:/m);
    });

    it("without --output, attachments are named and not written", async () => {
      expect((await run("files", "--names", "a.zip")).stdout).toContain(
        "--output saves:\n  a.zip (application/zip)\n",
      );
    });

    it("--output saves one attachment under the path that it is given", async () => {
      const path = join(newFolder(), "mine.zip");
      writeFileSync(path, "old");
      expect(await run("files", "--names", "a.zip", "--output", path)).toMatchObject({
        code: 0,
        stderr: `Saved ${path}\n`,
      });
      expect([...readFileSync(path)]).toEqual(Array.from({ length: 256 }, (_, at) => at));
    });

    it("in a folder, a file never leaves it, hides, replaces another or follows a link", async () => {
      const [folder, outside] = [newFolder(), newFolder()];
      writeFileSync(join(folder, "a.zip"), "mine");
      symlinkSync(join(outside, "target"), join(folder, "link"));
      const names = [
        "a.zip",
        "a.zip",
        "../up.zip",
        join(outside, "abs.zip"),
        ".profile",
        "-rf",
        "..",
        "link",
      ];
      await json("files", "--names", JSON.stringify(names), "-o", folder);
      expect(readdirSync(folder).sort())
        .toEqual([
          "a-2.zip",
          "a-3.zip",
          "a.zip",
          "abs.zip",
          "download",
          "link",
          "link-2",
          "profile",
          "rf",
          "up.zip",
        ]);
      expect([readFileSync(join(folder, "a.zip"), "utf8"), readdirSync(outside)]).toEqual(["mine", []]);
    });

    it("several attachments, or a slash, make the folder", async () => {
      const folder = newFolder();
      await json("files", "--names", "a", "--names", "b", "-o", join(folder, "two"));
      await json("files", "--names", "a", "-o", join(folder, "one/"));
      expect(["two", "one"].map((name) => readdirSync(join(folder, name)).sort())).toEqual([["a", "b"], [
        "a",
      ]]);
    });

    it("a path that can't be written is refused before the call is made", async () => {
      const runs = (await json("purge")).data;
      const { code, stderr } = await run("files", "--names", "a", "-o", join(newFolder(), "no", "a"));
      expect([code, stderr.startsWith("Cannot write to")]).toEqual([2, true]);
      expect((await json("purge")).data).toBe(runs + 1);
    });

    it("a success with nothing to save is still printed, and exits with 3", async () => {
      const { code, stdout, stderr } = await run("purge", "-o", newFolder());
      expect([code, stdout.split("\n")[0]]).toEqual([3, "purge"]);
      expect(stderr).toMatch(/^The call succeeded.*no attachment\n$/);
      expect((await run("files", "--names", "a", "--names", "b", "-o", "-")).stderr).toMatch(
        /2 attachments; name a folder/,
      );
    });
  });
}
