import { afterAll, beforeAll, beforeEach, describe, expect, it } from "#testing";
import { ChatKitError, createKit, initKit } from "@afford/chat-kit";
import { createHttpFetchHandler } from "@afford/chat-kit/http";
import { z } from "zod";
import { argvOf, nextCommands, runIn } from "../../support/cli-session.ts";
import { type Child, start } from "../../support/processes.ts";
import { serveFetch } from "../../support/servers.ts";

const ADVICE =
  /The change may have been made\. To try again, repeat the command with --idempotency-key (\S+)\n/;

describe("a command line that tries a write again", () => {
  const world = { writes: [] as string[], losesResponse: false };
  const { defineResource, defineCapability } = initKit<undefined, object>();
  const note = (id: string) => ({ id, state: "open" as const, view: {} });
  const write = (name: string, more = {}) =>
    defineCapability({
      name,
      title: name,
      view: z.null(),
      execute: () => (world.writes.push(name), { data: null }),
      ...more,
    });
  const kit = createKit({
    resources: [defineResource({
      name: "note",
      states: ["open"],
      view: z.object({}),
      load: note,
      create: { title: "New note", execute: () => note(`n${world.writes.push("create")}`) },
      transitions: {
        poke: {
          from: "open",
          title: "Poke",
          bulk: true,
          execute(_, { id }) {
            if (id === "lost") {
              throw new ChatKitError("INTERNAL", "No answer", { details: { outcome: "unknown" } });
            }
            return (world.writes.push(id), note(id));
          },
        },
      },
    })],
    capabilities: [write("pay", { confirm: "Pay?" }), write("order", { idempotencyKey: "required" })],
    ctx: undefined,
    principal: (auth) => auth?.token ? { id: auth.token } : {},
  });

  let server: Awaited<ReturnType<typeof serveFetch>>;
  let child: Child;
  beforeAll(async () => {
    const handler = createHttpFetchHandler(kit, { lint: false, isEdge: () => true });
    // A gateway that can fail after the kit has responded.
    server = await serveFetch(async (request) => {
      const response = await handler(request);
      if (!world.losesResponse || request.method !== "POST") return response;
      world.losesResponse = false;
      await response.text();
      return new Response("Bad gateway", { status: 502 });
    });
    child = start("tests/fixtures/shop-session.ts", { args: [`${server.url}/api/kit`] });
  });
  beforeEach(() => void (world.writes = []));
  afterAll(() => child.stop().then(server.close));

  for (const [who, token] of [["a caller with a name", "ada"], ["a caller with no name", undefined]]) {
    const run = (...argv: string[]) => runIn(child, token, argv);
    const lose = (...argv: string[]) => (world.losesResponse = true, run(...argv));

    it(`writes once with the key that was printed, and again without it: ${who}`, async () => {
      for (
        const argv of [["note", "create"], ["pay", "--yes"], ["order"], ["note", "poke_many", "--ids", "a"]]
      ) {
        world.writes = [];
        const lost = await lose(...argv);
        expect([lost.code, lost.stderr]).toEqual([1, expect.stringMatching(ADVICE)]);
        const again = await run(...argv, "--idempotency-key", ADVICE.exec(lost.stderr)![1]);
        expect([argv, again.code, world.writes.length]).toEqual([argv, 0, 1]);
        await run(...argv);
        expect(world.writes).toHaveLength(2);
      }
    });

    it(`finds the key in the error's details with --json: ${who}`, async () => {
      const key = JSON.parse((await lose("note", "create", "--json")).stderr).error.details.idempotency_key;
      const { stdout } = await run("note", "create", "--json", "--idempotency-key", key);
      expect([JSON.parse(stdout).replayed, world.writes]).toEqual([true, ["create"]]);
    });

    it(`writes once if the command that agrees to a question is run twice: ${who}`, async () => {
      const [command] = nextCommands((await run("pay")).stderr);
      expect(command).toContain(
        `--idempotency-key ${ADVICE.exec((await lose(...argvOf(command))).stderr)![1]}`,
      );
      expect([(await run(...argvOf(command))).code, world.writes]).toEqual([0, ["pay"]]);
    });

    it(`is given the key for a record of a bulk call whose outcome is unknown: ${who}`, async () => {
      const argv = ["note", "poke_many", "--ids", "a", "--ids", "lost"];
      await run(...argv, "--idempotency-key", ADVICE.exec((await run(...argv)).stdout)![1]);
      expect(world.writes).toEqual(["a"]);
    });
  }

  it("is given the person's own key if there was one, and no key after a read", async () => {
    world.losesResponse = true;
    const { stderr } = await runIn(child, "ada", ["note", "create", "--idempotency-key", "mine"]);
    expect(ADVICE.exec(stderr)![1]).toBe("mine");
    world.losesResponse = true;
    expect((await runIn(child, "ada", ["note", "get", "a"])).stderr).not.toContain("idempotency");
  });
});
