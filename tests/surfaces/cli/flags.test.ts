import { describe, expect, it } from "#testing";
import { awkwardArguments } from "../../fixtures/awkward-arguments.ts";
import { argvOf, nextCommands, PLACES, useSession } from "../../support/cli-session.ts";

for (const place of PLACES) {
  describe(`the flags of ${place}`, () => {
    const { run, runAs, json } = useSession(place);
    const echo = async (...flags: string[]) => {
      const { count: _, ...data } = (await json("echo", ...flags)).data;
      return data;
    };

    it("a resource is a command, a capability its subcommand, and the id the word after it", async () => {
      expect(await json("order", "add_note", "007", "--note", "hi")).toMatchObject({
        id: "007",
        data: { note: "hi" },
      });
      expect((await json("job", "run")).data).toBe("done");
      for (const id of [["-5"], ["--id", "-5"], ["--", "-5"]]) {
        expect((await json("order", "get", ...id)).id).toBe("-5");
      }
    });

    it("a value is read as its schema says", async () => {
      expect(await echo("--text", "007", "--ratio", "-1.5", "--size=LARGE")).toEqual({
        text: "007",
        ratio: -1.5,
        size: "large",
      });
      expect((await json("echo", "--count", "-3")).data).toEqual({ count: -3 });
      expect(await echo("--ratio", "null", "--text", "--help")).toEqual({ ratio: null, text: "--help" });
    });

    it("a boolean is a switch with an opposite, and is absent unless given", async () => {
      expect(await echo()).toEqual({});
      expect(await echo("--urgent")).toEqual({ urgent: true });
      expect(await echo("--urgent", "--no-urgent")).toEqual({ urgent: false });
      expect(await echo("--no-cache")).toEqual({ no_cache: true });
      expect(await echo("--cache", "--no-no-cache")).toEqual({ cache: true, no_cache: false });
    });

    it("a list is a repeated flag or JSON, and an object is JSON", async () => {
      expect(await echo("--tags", "a, b", "--numbers", "-1", "--numbers", "2")).toEqual({
        tags: ["a, b"],
        numbers: [-1, 2],
      });
      expect(await echo("--tags", '["a","b"]', "--numbers", "[]")).toEqual({ tags: ["a", "b"], numbers: [] });
      expect(await echo("--payee", '{"name":"a"}', "--lines", '{"cents":1}', "--lines", '{"cents":2}'))
        .toEqual({ payee: { name: "a" }, lines: [{ cents: 1 }, { cents: 2 }] });
    });

    it("a flag is its field in kebab-case, or as it was declared", async () => {
      expect(await echo("--cost-centre", "a", "--due-date", "b")).toEqual({ cost_centre: "a", dueDate: "b" });
      expect(await echo("--dueDate", "a", "--due_date", "b")).toEqual({ dueDate: "a", due_date: "b" });
    });

    it("a field that is named like one of the program's flags has --arg- before it", async () => {
      expect(
        await echo("--arg-json", "a", "--arg-output", "b", "--arg-help", "c", "--arg-args", "d", "--arg-yes"),
      )
        .toEqual({ json: "a", output: "b", help: "c", args: "d", yes: true });
      expect(await echo("--yes")).toEqual({});
    });

    it("--args gives any JSON, and flags win over it", async () => {
      expect(await echo("--text", "flag", "--args", '{"text":"json","either":1}')).toEqual({
        text: "flag",
        either: 1,
      });
    });

    it("--args may come from a file that has a byte order mark", async () => {
      expect(await echo("--args", '\uFEFF{"text":"a"}\r\n')).toEqual({ text: "a" });
    });

    it("the kit's own arguments are flags", async () => {
      expect((await run("order", "add_note", "o1", "--note", "a", "--if-version", "0")).stderr).toMatch(
        /^CONFLICT/,
      );
      const first = await json("purge", "--idempotency-key", "k");
      expect(await json("purge", "--idempotency-key", "k")).toMatchObject({
        data: first.data,
        replayed: true,
      });
    });

    it("a bad or missing value is the pipeline's refusal, and exits with 1", async () => {
      for (
        const [argv, cause] of [
          [["echo", "--count", "1,5"], /count: expected .*"1,5"/],
          [["echo", "--text", "a", "--text", "b"], /text: expected/],
          [["echo", "--payee", "{"], /payee: expected/],
          [["order", "add_note"], /id: required.*note: /],
        ] as const
      ) {
        const { code, stdout, stderr } = await run(...argv);
        expect([code, stdout, stderr.split(":")[0]]).toEqual([1, "", "INVALID_INPUT"]);
        expect(stderr).toMatch(cause);
      }
    });

    it("a mistake in the command line exits with 2, and says what was meant", async () => {
      for (
        const [argv, cause] of [
          [["order", "pya", "o1"], /Did you mean pay/],
          [["echo", "--txet", "a"], /Did you mean --text/],
          [["echo", "--text"], /argument missing/],
          [["echo", "--urgent", "false"], /too many arguments.*--no-flag/s],
          [["echo", "--args", "[]"], /one JSON object\.\n/],
          [["echo", "--args", "{text:1}"], /It is not JSON: \w/],
          [["echo", "--args", '{"either":9007199254740993}'], /number 9007199254740993 would be rounded/],
          [["order"], /Usage: shop order/],
          [[], /Usage: shop/],
        ] as const
      ) {
        const { code, stdout, stderr } = await run(...argv);
        expect([code, stdout]).toEqual([2, ""]);
        expect(stderr).toMatch(cause);
      }
    });

    it("--help comes from the schemas", async () => {
      const help = async (...argv: string[]) => {
        const { code, stdout, stderr } = await run(...argv);
        expect([code, stderr]).toEqual([0, ""]);
        return stdout.replace(/\s+/g, " ");
      };
      expect(await help("help", "order")).toContain("pay <id> Pay");
      expect(await help("order", "pay", "-h")).toContain(
        "shop order pay <id> [options] Send the money. Only when open.",
      );
      expect(await help("order", "add_note", "-h"))
        .toMatch(/--note <string> \(required\).*Examples: shop order add_note o1 --note 'Ring twice'/);
      const fields = await help("echo", "--help");
      for (
        const part of ["--text <string> Any words", "(default: 1)", "choices: small, large", "--no-urgent"]
      ) {
        expect(fields).toContain(part);
      }
    });

    it("help leaves out what the caller may not see, and works before sign-in", async () => {
      expect((await run("--help")).stdout).toContain("purge");
      expect((await runAs("clerk", "--help")).stdout).not.toContain("purge");
      expect((await runAs("clerk", "purge")).code).toBe(2);
      expect((await runAs(undefined, "echo", "--help")).code).toBe(0);
      expect((await runAs(undefined, "echo")).stderr).toMatch(/^UNAUTHENTICATED/);
    });

    it("a positional input is a word after the id, or still a flag", async () => {
      await json("order", "pay", "quoted", "--yes");
      for (const words of [["Oslo", "Fragile"], ["--note", "Fragile", "Oslo"]]) {
        expect((await json("order", "quote", "quoted", ...words)).data).toEqual({ note: "Oslo Fragile" });
      }
      expect((await json("words", "007", "-1.5", "--urgent", "--", "--a", "b, c", "d")).data)
        .toEqual({ output: "007", ratio: -1.5, urgent: true, text: "--a", tags: ["b, c", "d"], count: 1 });
      expect((await run("order", "quote", "quoted")).stderr).toMatch(/^INVALID_INPUT: shipTo/);
      expect((await run("order", "quote", "quoted", "a", "b", "c")).code).toBe(2);
    });

    it("help and printed commands show positional inputs in their places", async () => {
      expect((await run("order", "-h")).stdout).toContain("quote <id> <ship-to> [note]");
      const { stdout } = await run("order", "quote", "-h");
      expect(stdout.split("Examples:\n")[1].trimEnd().split("\n")).toEqual([
        "  shop order quote o1 --note Fragile <ship-to>",
        "  shop order quote --ship-to Oslo <id>",
        "  shop order quote --id -1 --ship-to <ship-to>",
      ]);
      expect(nextCommands((await run("words", "a b", "2", "c")).stdout)).toEqual([
        "shop words 'a b' 2 c --count 1",
      ]);
      for (let seed = 0; seed < (place === "a local kit" ? 50 : 5); seed++) {
        const args = awkwardArguments(seed);
        const [command] = nextCommands((await run("words", "--args", JSON.stringify(args))).stdout);
        expect((await json(...argvOf(command))).data).toEqual(args);
      }
    });

    it("a printed command gives back exactly its action's arguments", async () => {
      for (let seed = 0; seed < (place === "a local kit" ? 100 : 10); seed++) {
        const args = awkwardArguments(seed);
        const [command, ...others] = nextCommands((await run("echo", "--args", JSON.stringify(args))).stdout);
        expect([(await json(...argvOf(command))).data, others]).toEqual([args, []]);
      }
      for (const id of ["-x", "--help", "a b", "it's", "a\nb"]) {
        const [pay] = nextCommands((await run("order", "get", "--id", id)).stdout);
        expect((await json(...argvOf(pay), "--yes")).id).toBe(id);
      }
    });
  });
}
