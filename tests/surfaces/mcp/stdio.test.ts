import { Buffer } from "node:buffer";
import process from "node:process";
import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { ERAS, stdioClient } from "../../support/clients.ts";
import { start } from "../../support/processes.ts";
import { gate } from "../../support/promises.ts";
import { LIMIT, sized, toolCall } from "../../support/wire.ts";

const SERVER = "tests/fixtures/desk-stdio.ts";
const HELLO = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "test", version: "1" } };

/** The server, spoken to line by line. */
function session(env = {}) {
  const child = start(SERVER, { env });
  const stdin = child.process.stdin.on("error", () => {}); // the server may go first
  const send = (message: unknown) =>
    stdin.write(`${typeof message === "string" ? message : JSON.stringify(message)}\n`);
  send({ jsonrpc: "2.0", id: 0, method: "initialize", params: HELLO });
  /** Every whole line of stdout. Throws on one that is not JSON. */
  const messages = () => child.output.stdout.split("\n").slice(0, -1).map((line) => JSON.parse(line));
  async function reply(id: unknown) {
    await child.until("stdout", new RegExp(`"2.0","id":${JSON.stringify(id)}[,}].*\n`));
    return messages().findLast((message) => message.id === id);
  }
  return { ...child, stdin, send, messages, reply, said: (text) => child.until("stderr", new RegExp(text)) };
}

describe("a server on stdio", () => {
  let server: ReturnType<typeof session>;
  beforeAll(() => void (server = session()));
  afterAll(() => server.stop());

  it("sends what user code prints to stderr", async () => {
    server.send(toolCall("write", { note: "noise" }, 1));
    expect((await server.reply(1)).result.structuredContent.data.note).toBe("noise");
    await server.said("noise ends");
    for (const way of ["stdout", "info", "debug", "dir", "table"]) {
      expect(server.output.stderr).toContain(`by-${way}`);
    }
    expect(server.output.stdout).not.toContain("by-");
  });

  it("serves a message of exactly 4 MiB", async () => {
    const { json, length } = sized(LIMIT, (args) => toolCall("measure", args, 2));
    server.send(json);
    expect((await server.reply(2)).result.structuredContent.data.length).toBe(length);
  });

  it("refuses one byte more under the message's id, wherever that stands, and says so on stderr", async () => {
    server.send(sized(LIMIT + 1, (args) => toolCall("measure", args, 3)).json);
    const { method, params } = toolCall("measure", { text: "x".repeat(2 * LIMIT), id: "inner" });
    server.send({ method, params, jsonrpc: "2.0", id: "last" });
    for (const id of [3, "last"]) expect((await server.reply(id)).error.data.kind).toBe("body_too_large");
    await server.said("larger than 4 MiB");
  });

  it("reports a message that is broken, too deep or not JSON-RPC", async () => {
    server.send("hello");
    server.send('{"jsonrpc":"2.0","id":4,"method":');
    server.send(`{"id":5,"params":${"[".repeat(1e6)}`);
    server.send({ id: 6, greeting: "hello" });
    const codes = await Promise.all([null, 4, 5, 6].map(async (id) => (await server.reply(id)).error.code));
    expect(codes).toEqual([-32700, -32700, -32600, -32600]);
    await server.said("not valid JSON");
  });

  it("refuses a line that is not UTF-8 under its id, and takes a byte order mark", async () => {
    server.stdin.write(Buffer.from(`${JSON.stringify(toolCall("measure", { text: "Mü" }, 20))}\n`, "latin1"));
    expect((await server.reply(20)).error).toMatchObject({
      code: -32700,
      message: expect.stringContaining("UTF-8"),
    });
    server.send(`\uFEFF${JSON.stringify(toolCall("measure", { text: "Mü" }, 21))}`);
    expect((await server.reply(21)).result.structuredContent.data.end).toBe("Mü");
  });

  it("goes on after a broken line that repeats a field", async () => {
    server.send(`{${'"method":""     '.repeat(6)}x`);
    server.send(toolCall("measure", {}, 22));
    expect((await server.reply(22)).result.structuredContent.data.length).toBe(0);
  });

  it("takes blank lines, CRLF, absent arguments and a character in two pieces", async () => {
    const before = server.messages().length;
    const bytes = Buffer.from(`${JSON.stringify(toolCall("measure", { text: "a€b" }, 8))}\r\n`);
    const cut = bytes.indexOf("€") + 1;
    server.send(`\r\n\n${JSON.stringify(toolCall("measure", undefined, 7))}`);
    server.stdin.write(bytes.subarray(0, cut));
    expect((await server.reply(7)).result.structuredContent.data.caller).toBe("owner");
    server.stdin.write(bytes.subarray(cut));
    expect((await server.reply(8)).result.structuredContent.data.end).toBe("a€b");
    expect(server.messages().length).toBe(before + 2);
  });
});

describe("a client on stdio", () => {
  for (const era of ERAS) {
    it(`of the ${era} kind aborts a call's signal by cancelling, and never by success`, async () => {
      const client = await stdioClient(era, SERVER);
      try {
        await client.callTool({ name: "write", arguments: { note: "a" } });
        const [caller, progressed] = [new AbortController(), gate()];
        const options = { signal: caller.signal, onprogress: () => progressed.open() };
        const params = { name: "hold", arguments: { note: "b" } };
        const call = client.callTool(params, ...era === "v1" ? [undefined, options] : [options]);
        await progressed.opened;
        caller.abort();
        await expect(call).rejects.toBeDefined();
        const { data } = (await client.callTool({ name: "history" })).structuredContent;
        expect(data.filter((line) => line.startsWith("aborted"))).toEqual(["aborted b"]);
      } finally {
        await client.close();
      }
    });
  }
});

describe("a server on stdio exits with 0, timers or not,", () => {
  for (const how of ["the end of stdin", "SIGTERM", "SIGINT"]) {
    it(`on ${how}, once a running call's whole reply is out`, async () => {
      const server = session();
      server.send(toolCall("hold", { note: "a", padding: 1e6 }));
      await server.said("holding a");
      // After `child.kill`, Deno reports the signal in place of the exit code.
      if (how.startsWith("SIG")) process.kill(server.process.pid!, how);
      else server.stdin.end();
      expect(await server.exited).toBe(0);
      expect((await server.reply(1)).result.structuredContent.data.padding.length).toBe(1e6);
      expect(server.output.stderr).not.toContain("aborted");
    });
  }

  it("after answering all that was piped in, a last line with no newline too", async () => {
    const server = session();
    server.stdin.end(JSON.stringify(toolCall("hold", { note: "b", ms: 20 })));
    expect(await server.exited).toBe(0);
    expect(server.messages().map(({ id, error }) => error ?? id)).toEqual([0, 1]);
  });

  it("after a cancelled write has run to its end", async () => {
    const server = session();
    server.send(toolCall("hold", { note: "b", ms: 200 }));
    await server.said("holding b");
    server.send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } });
    server.stdin.end();
    expect(await server.exited).toBe(0);
    expect(server.output.stderr).toContain("finished b");
  });

  it("at shutdownTimeoutMs when a call never ends, and says so", async () => {
    const server = session({ SHUTDOWN_MS: "50" });
    server.send(toolCall("hold", { note: "b" }));
    await server.said("holding b");
    server.stdin.end();
    expect(await server.exited).toBe(0);
    expect(server.output.stderr).toContain("shutdownTimeoutMs");
  });

  it("when the client has stopped reading", async () => {
    const server = session();
    await server.reply(0);
    server.process.stdout.destroy();
    server.send(toolCall("measure", {}));
    server.stdin.end();
    expect(await server.exited).toBe(0);
  });
});
