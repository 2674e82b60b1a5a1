import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { describeEnvelope } from "../../../src/contract/describe.ts";
import { createLegacyServer, createModernServer, question } from "../../fixtures/plain-server.ts";
import { CONTROL, createShop, NASTY } from "../../fixtures/shop.ts";
import { pressCtrlC } from "../../support/cli-session.ts";
import { commandLine, serveByHand, useMcpCli } from "../../support/mcp-cli.ts";
import { serve, serveFetch, serveKit } from "../../support/servers.ts";

/** A server that lives as long as the tests around it. */
function useServer<Server extends { close(): Promise<void> }>(open: () => Promise<Server>) {
  const server = {} as Server;
  beforeAll(async () => void Object.assign(server, await open()));
  afterAll(() => server.close());
  return server;
}

const sessions = new Map<unknown, StreamableHTTPServerTransport>();

const PLAIN = {
  legacy: () =>
    serve(async (request, response) => {
      let transport = sessions.get(request.headers["mcp-session-id"]);
      if (!transport) {
        transport = new StreamableHTTPServerTransport({
          sessionIdGenerator: () => crypto.randomUUID(),
          onsessioninitialized: (id) => void sessions.set(id, transport!),
          onsessionclosed: (id) => void sessions.delete(id),
        });
        await createLegacyServer().connect(transport);
      }
      await transport.handleRequest(request, response);
    }),
  modern: async () => await serveFetch(createMcpHandler(createModernServer, { legacy: "reject" }).fetch),
};

const object = (properties: object, more = {}) => ({ type: "object", properties, ...more });
const NUMBER = { type: "number" };
const loop = { $ref: "#/$defs/loop" };

/** Each tool's schema, flags for it, and the arguments that it must get. */
const ODD: Record<string, [unknown, string, object]> = {
  ref: [object({ n: { $ref: "#/$defs/n" } }, { $defs: { n: NUMBER } }), "--n 2", { n: 2 }],
  root_ref: [{ $ref: "#/definitions/a", definitions: { a: object({ n: NUMBER }) } }, "--n 2", { n: 2 }],
  lost_ref: [object({ n: NUMBER, x: { $ref: "other.json" } }), "--n 2 --x 2", { n: 2, x: "2" }],
  loop: [object({ n: NUMBER, x: loop, y: { $ref: "#" } }, { $defs: { loop } }), '--y {"n":2}', {
    y: { n: 2 },
  }],
  types: [
    object({
      n: { type: ["integer", "null"] },
      b: { type: ["boolean", "null"] },
      e: { enum: [1, { toString: 1 }] },
    }),
    "--n null --no-b --e 1",
    { n: null, b: false, e: 1 },
  ],
  booleans: [object({ x: true, y: false }), "--x 2", { x: "2" }],
  bare: [{}, '--args {"n":2}', { n: 2 }],
  none: [undefined, "--yes", {}],
  broken: [object({ n: NUMBER, x: { type: 5, anyOf: 5 }, y: null }, { required: true }), "--n 2 --x 2", {
    n: 2,
    x: "2",
  }],
  union: [
    {
      oneOf: [
        object({ by: { const: "id" }, key: NUMBER }),
        object({ by: { const: "name" }, key: { type: "string" } }),
      ],
    },
    "--by id --key 2",
    { by: "id", key: 2 },
  ],
  own: [
    object({ json: NUMBER, header: NUMBER, help: NUMBER, dueDate: NUMBER, due_date: NUMBER }),
    "--arg-json 1 --arg-header 2 --arg-help 3 --dueDate 4 --due_date 5",
    { json: 1, header: 2, help: 3, dueDate: 4, due_date: 5 },
  ],
};
const NAMES = ["files/read", "files_read", "getUser", "two words", "größe", "help", "constructor"];

describe("chat-kit mcp", () => {
  const { run, runAs, child } = useMcpCli();
  const folder = mkdtempSync(join(tmpdir(), "mcp-cli-"));
  afterAll(() => rmSync(folder, { recursive: true }));

  for (const era of ["legacy", "modern"] as const) {
    describe(`on the plain SDK of the ${era} era`, () => {
      const server = useServer(PLAIN[era]);
      const ask = (questions: object[], ...flags: string[]) =>
        run(server.url, "ask", "--questions", JSON.stringify(questions), ...flags);

      it("gives each flag its field's type, and leaves no session open", async () => {
        const flags = '--count 2 --label 2 --urgent --sizes 1.5 --payee {"name":"Ann"} --limit null';
        const { code, stdout } = await run(server.url, "typed", ...flags.split(" "));
        const args = {
          count: 2,
          label: "2",
          urgent: true,
          sizes: [1.5],
          payee: { name: "Ann" },
          limit: null,
        };
        expect([code, JSON.parse(stdout), sessions.size]).toEqual([0, args, 0]);
      });

      it("exits with 1 for a tool's error, and with 2 for an unknown flag", async () => {
        expect(await run(server.url, "typed", "--count", "two"))
          .toEqual({ code: 1, stdout: "", stderr: expect.stringContaining("expected number") });
        expect((await run(server.url, "typed", "--cont", "2")).code).toBe(2);
      });

      it("shows progress on stderr", async () => {
        expect(await run(server.url, "count")).toEqual({
          code: 0,
          stdout: '"done"\n',
          stderr: "[1/2] Half\n",
        });
      });

      it("with no terminal declines a question, and exits with 1 though the tool succeeds", async () => {
        const { code, stdout, stderr } = await ask([question(`Sure? ${NASTY}`)]);
        expect([code, stdout]).toEqual([1, ""]);
        expect(stderr).toMatch(/^\[{"action":"decline"}\]\n.*no terminal: "Sure\?.* add --yes\.\n$/);
        expect(stderr).not.toMatch(CONTROL);
      });

      it("lets --yes answer one yes-or-no question, and never fill in a value", async () => {
        const sure = question("Sure?", { ok: { type: "boolean" } });
        expect(await ask([sure], "--yes"))
          .toEqual({ code: 0, stdout: '[{"action":"accept","content":{"ok":true}}]\n', stderr: "" });
        expect((await ask([sure, sure], "--yes")).stderr).toMatch(
          /"accept".*"decline".*\n.*only one question/,
        );
        const named = await ask(
          [question("Who?", { name: { type: "string", default: "Ann" } }, [])],
          "--yes",
        );
        expect([named.code, named.stderr]).toEqual([1, expect.stringMatching(/"decline"[^]*in a terminal/)]);
      });
    });

    it(`reads every page of the ${era} era, whatever its schemas and names`, async () => {
      const server = await serveByHand(era, [
        ...Object.entries(ODD).map(([name, [inputSchema]]) => ({ name, inputSchema, outputSchema: loop })),
        null,
        ...[...NAMES, "*", "--json"].map((name) => ({ name, description: 5 })),
      ]);
      const call = async (...argv: string[]) => {
        const { stdout, stderr } = await run(server.url, ...argv);
        return stderr || JSON.parse(stdout);
      };
      try {
        const { tools } = await call("--json");
        expect(tools.map(({ name }: { name: string }) => name)).toEqual([
          ...Object.keys(ODD),
          ...NAMES,
          "*",
          "--json",
        ]);
        expect(await call("union", "--by", "name", "--key", "2")).toEqual({
          name: "union",
          args: { by: "name", key: "2" },
        });
        expect(await call("_--json")).toEqual({ name: "--json", args: {} });
        expect(await call("misspelt")).toMatch(/unknown command/);
      } finally {
        await server.close();
      }
    });
  }

  describe("on a server that is not to the letter", () => {
    const nasty = { type: "string", description: NASTY, enum: [NASTY], default: NASTY, format: NASTY };
    const server = useServer(() =>
      serveByHand("modern", [
        { name: "reply", description: `One\nTwo ${NASTY}`, inputSchema: object({ [NASTY]: nasty }) },
        { name: NASTY, title: NASTY },
        { name: "hang_up" },
        { name: "silent" },
        { name: "fetch", inputSchema: object({ timeout: NUMBER }) },
      ])
    );
    const reply = (reply: object, ...flags: string[]) =>
      run(server.url, "reply", "--args", JSON.stringify({ reply }), ...flags);

    for (const [name, [inputSchema, flags, args]] of Object.entries(ODD)) {
      it(`converts the flags of the odd schema "${name}"`, async () => {
        const { url, close } = await serveByHand("legacy", [{
          name,
          inputSchema,
          outputSchema: { $ref: "lost" },
        }]);
        const { stdout, stderr } = await run(url, name, ...flags.split(" ")).finally(close);
        expect(stderr || JSON.parse(stdout)).toEqual({ name, args });
      });
    }

    it("calls each tool by the name that the server gives it", async () => {
      const { url, close } = await serveByHand("legacy", NAMES.map((name) => ({ name })));
      const called = [];
      for (const name of NAMES) called.push((await run(url, name)).stdout);
      await close();
      expect(called.map((stdout) => JSON.parse(stdout).name)).toEqual(NAMES);
    });

    it("keeps its names, help, results and errors as text", async () => {
      const content = [
        { type: "text", text: NASTY },
        { type: "resource_link", uri: NASTY, name: NASTY },
        { type: "resource", resource: { uri: NASTY, mimeType: NASTY, text: NASTY } },
      ];
      const runs = [
        await run(server.url),
        await run(server.url, "reply", "--help"),
        await reply({ content }),
        await reply({ content }, "--json"),
        await reply({ content, isError: true }),
        await reply({ error: { code: -32603, message: NASTY } }),
      ];
      expect(runs.map(({ code }) => code)).toEqual([0, 0, 0, 0, 1, 1]);
      expect(runs[1].stdout).toContain("\nOne\nTwo");
      expect(JSON.parse(runs[3].stdout).content).toEqual(content);
      for (const { stdout, stderr } of runs) {
        expect(stdout + stderr).toContain("\\u001b");
        expect(stdout + stderr).not.toMatch(CONTROL);
      }
    });

    it("saves files inside --output, and reads links from the server", async () => {
      const [files, links] = [join(folder, "files"), join(folder, "links/")];
      const content = [
        { type: "image", mimeType: "image/png", data: "AAE=" },
        { type: "resource", resource: { uri: "file:///a/..%2F..%2Fnotes.txt?v=1", text: "é" } },
      ];
      expect((await reply({ content }, "-o", files)).code).toBe(0);
      expect(readdirSync(files).sort()).toEqual(["image.png", "notes.txt"]);
      expect(readFileSync(join(files, "notes.txt"), "utf8")).toBe("é");

      const link = (uri: string) =>
        reply({ content: [{ type: "resource_link", uri, name: "A" }] }, "-o", links);
      await link("here:///a.txt");
      expect(readFileSync(join(links, "a.txt"), "utf8")).toBe("read");
      expect(await link("gone:///a.txt")).toMatchObject({
        code: 3,
        stderr: expect.stringContaining("can't be read"),
      });
    });

    it("does not wait for ever on a server that hangs up", async () => {
      const { code, stderr } = await run(server.url, "hang_up");
      expect([code, stderr]).toEqual([1, expect.stringMatching(/closed the connection.*may have been made/)]);
    });

    it("says that a write may have been made, unless the error is a refusal of the request", async () => {
      const warned = [];
      for (const code of [-32603, -32000, 500, -32600, -32601, -32602]) {
        const { stderr } = await reply({ error: { code, message: "No" } });
        if (stderr.includes("may have been made")) warned.push(code);
      }
      expect(warned).toEqual([-32603, -32000, 500]);
    });

    it("keeps a result's line ends, and escapes a carriage return that could overwrite a line", async () => {
      const { stdout } = await reply({ content: [{ type: "text", text: "a,b\r\n1\r2\r\r\n3\n4\r\n" }] });
      expect(stdout).toBe("a,b\r\n1\\u000d2\\u000d\r\n3\n4\r\n");
    });

    it("gives up on a call after --timeout, and says that the write may have been made", async () => {
      expect(await run(server.url, "--timeout", "1", "silent")).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/did not answer within 1000 ms.*may have been made/),
      });
    });

    it("leaves a --timeout after the tool's name to the tool", async () => {
      const { stdout } = await run("--timeout=60", server.url, "fetch", "--timeout", "5");
      expect(JSON.parse(stdout).args).toEqual({ timeout: 5 });
    });

    it("refuses a --timeout that is not a number of seconds", async () => {
      for (const words of [["0"], ["5s"], ["-1"], []]) {
        expect(await run(server.url, "--timeout", ...words))
          .toMatchObject({ code: 2, stderr: expect.stringContaining("number of seconds") });
      }
    });

    it("sends the token and each header, and hides them in an error", async () => {
      const args = JSON.stringify({
        reply: { error: { code: -32602, message: "token-1234 key-5678 query-90" } },
      });
      const { stderr } = await runAs(
        "token-1234",
        ...[
          "--header",
          "X-Key: key-5678",
          `${server.url}?key=query-90`,
          "reply",
          "--header=X-B: 1",
          "--args",
          args,
        ],
      );
      expect(server.seen.at(-1)).toMatchObject({
        authorization: "Bearer token-1234",
        "x-key": "key-5678",
        "x-b": "1",
      });
      expect(stderr).toBe("The call failed: *** *** ***\n");
      await runAs("token-1234", server.url, "--header", "Authorization: Basic abc");
      expect(server.seen.at(-1)!.authorization).toBe("Basic abc");
    });
  });

  describe("on a kit's own server", () => {
    const shop = useServer(() => serveKit(createShop()));

    it("confirms a write only with --yes", async () => {
      const pay = (...flags: string[]) => runAs("admin", shop.mcp, "order_pay", "--id", "o1", ...flags);
      expect(await pay()).toMatchObject({ code: 1, stderr: expect.stringContaining("add --yes") });
      expect(JSON.parse((await pay("--yes", "--json")).stdout).structuredContent.state).toBe("paid");
    });

    it("saves the one attachment of a result that is past the text budget", async () => {
      const kit = createShop();
      const describe = (_, result) => describeEnvelope({ ...result, data: "a".repeat(2000) }, 500);
      const smart = await serveKit({ ...kit, describe }, { results: "smart" });
      const { code, stdout } = await runAs(
        "admin",
        smart.mcp,
        "files",
        "--names",
        "a",
        "--size",
        "1",
        "-o",
        "-",
      ).finally(smart.close);
      expect([code, stdout]).toEqual([0, "\0"]);
    });

    it("saves an attachment by its name", async () => {
      await runAs("admin", shop.mcp, "files", "--names", "a b.zip", "--size", "3", "-o", folder);
      expect([...readFileSync(join(folder, "a b.zip"))]).toEqual([0, 1, 2]);
    });

    it("stops waiting on Ctrl-C, and says that the write may have been made", async () => {
      const running = runAs("admin", shop.mcp, "job_run", "--then", "stop");
      await child().until("stderr", /Waiting/);
      pressCtrlC(child());
      expect(await running).toMatchObject({
        code: 130,
        stderr: expect.stringContaining("may have been made"),
      });
    });
  });

  describe("with no server to speak to", () => {
    it("says why in one line, with no secret in it", async () => {
      const { url, close } = await serve((request, response) =>
        response.writeHead(Number(request.url!.slice(1, 4)), { "content-type": "text/html" }).end(
          "<p>hunter2",
        )
      );
      const lines = [];
      for (const status of [401, 404, 200]) {
        lines.push(await runAs("hunter2", `${url}/${status}?key=hunter2`));
      }
      await close();
      lines.push(await run(`${url}/?k=hunter2%21`));
      const reasons = [
        "HTTP 401.*CHAT_KIT_TOKEN",
        "HTTP 404.*check the path",
        "not an MCP server",
        "(refused|connect)",
      ];
      for (const [at, { code, stderr }] of lines.entries()) {
        expect([code, stderr.includes("hunter2")]).toEqual([1, false]);
        expect(stderr).toMatch(new RegExp(`^Cannot connect to ${url}/\\d*: .*${reasons[at]}.*\n$`, "i"));
      }
    });

    it("says where a redirect leads, and sends nothing to another origin", async () => {
      const other = await serveByHand("legacy", []);
      const { url, close } = await serve((_, response) =>
        response.writeHead(307, { location: `${other.url}/new?key=hunter2` }).end()
      );
      const { code, stderr } = await run(url, "--header", "X-Key: key-5678");
      await Promise.all([close(), other.close()]);
      expect([code, other.seen]).toEqual([1, []]);
      expect(stderr).toContain(`HTTP 307: Redirect to ${other.url}/new not followed`);
      expect(stderr).not.toMatch(/hunter2|redirectPolicy/);
    });

    it("gives up on a silent server after --timeout", async () => {
      const { url, close } = await serve(() => {});
      const runs = [
        await run(url, "--timeout", "0.05"),
        await run("--stdio", "cat >/dev/null", "--timeout", "0.05"),
      ];
      await close();
      for (const { code, stderr } of runs) {
        expect([code, stderr]).toEqual([1, expect.stringContaining("did not answer within 50 ms")]);
      }
    });

    it("hides a cookie's value that the server repeats without its name", async () => {
      const { url, close } = await serve((_, response) =>
        response.writeHead(401).end(JSON.stringify({ error: { message: "Expired: hunter2" } }))
      );
      const { stderr } = await run(url, "--header", "Cookie: sid=hunter2");
      await close();
      expect(stderr).toContain("Expired: ***");
    });

    it("refuses a bad address, header or token without repeating it", async () => {
      const { url, close, seen } = await serveByHand("legacy", []);
      const runs = [
        await run(url.replace("//", "//ann:hunter2@")),
        await run(url, "--header", "hunter2"),
        await run(url, "--header", "X: hunter2\nY: 1"),
        await runAs("hunter2\nx", url),
        await run("--stdio", "true", "--header", "X: hunter2"),
        await run("--stdio"),
      ];
      await close();
      for (const { code, stderr } of runs) {
        expect([code, /^error: (?!.*hunter2).*\n$/.test(stderr)]).toEqual([2, true]);
      }
      expect(seen).toEqual([]);
    });
  });

  describe("with --stdio", () => {
    const rough = commandLine("tests/fixtures/rough-stdio.mjs");

    it("runs a shell command without the token, shows its stderr as text, and ends it", async () => {
      const { code, stdout, stderr } = await runAs("secret", "--stdio", `GREETING='a b' ${rough}`, "env");
      expect([code, stdout]).toEqual([0, "a b undefined\n"]);
      const [, pid] = /^\[server\] pid (\d+) \\u001b\[2J\n$/.exec(stderr)!;
      expect(() => process.kill(Number(pid), 0)).toThrow();
    });

    it("says that a program can't start, or has died", async () => {
      expect(await run("--stdio", "no-such-program --key hunter2")).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(
          /^\[server\] .*not found\nCannot start the server: it exited with code 127\n$/,
        ),
      });
      expect(await run("--stdio", rough, "die"))
        .toMatchObject({ code: 1, stderr: expect.stringContaining("stopped: it exited with code 7") });
    });

    it("tells the server of Ctrl-C", async () => {
      const running = run("--stdio", rough, "hang");
      await child().until("stderr", /hanging/);
      pressCtrlC(child());
      expect(await running).toMatchObject({
        code: 130,
        stderr: expect.stringContaining("[server] cancelled"),
      });
    });
  });
});
