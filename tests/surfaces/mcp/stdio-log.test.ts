import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { type Child, start } from "../../support/processes.ts";

const MODERN = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};

describe("a stdio server that logs", () => {
  let server: Child;
  const linesOf = (text: string) =>
    text.split("\n").filter((line) => line.startsWith('{"')).map((line) => JSON.parse(line));
  const logged = (start: string) => linesOf(server.output.stderr).find(({ msg }) => msg.startsWith(start));
  beforeAll(async () => {
    server = start("tests/fixtures/diary-stdio.ts");
    const send = (id, method, params) =>
      server.process.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    send(1, "initialize", {
      protocolVersion: "2025-11-25",
      capabilities: {},
      clientInfo: { name: "a", version: "1" },
    });
    await server.until("stdout", /"id":1/);
    send(2, "tools/call", { name: "note", _meta: MODERN });
    await server.until("stdout", /"id":2/);
    server.process.stdin.end();
    await server.exited;
  });
  afterAll(() => server.stop());

  it("writes only its replies to stdout, and refuses the older era under minProtocol", () => {
    expect(server.output.stdout.trimEnd().split("\n").map((line) => JSON.parse(line))).toMatchObject([
      { id: 1, error: { data: { supported: ["2026-07-28"] } } },
      { id: 2, result: { structuredContent: { resource: "note" } } },
    ]);
  });

  it("writes JSON lines to stderr by default, whatever the fields hold", () => {
    expect(logged("by default")).toEqual({
      level: "warn",
      time: expect.stringMatching(/^\d{4}-.*Z$/),
      msg: "by default\nsecond line",
      capability: "note",
      callId: linesOf(server.output.stdout)[1].result.structuredContent.data,
      password: "hunter2",
      cents: "1",
      cycle: "[not JSON]",
    });
    expect(logged("failure by default").err).toMatchObject({
      message: "Too far",
      stack: expect.any(String),
      cause: { message: "Why" },
    });
  });

  it("logs through a pino logger on stderr, and moves the console there", () => {
    expect(logged("by pino")).toMatchObject({ capability: "note", pid: server.process.pid });
    expect(server.output.stderr).toContain("failure by console");
  });
});
