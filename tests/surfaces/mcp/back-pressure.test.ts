import { Buffer } from "node:buffer";
import { connect } from "node:net";
import { describe, expect, it } from "#testing";
import type { Kit } from "@afford/chat-kit";
import { fetchHost } from "../../fixtures/desk-fetch-host.ts";
import { serveFetch, serveKit } from "../../support/servers.ts";
import { createJobs } from "../../fixtures/jobs.ts";

const COUNT = 600; // 37 MiB, several times what a socket buffers
const MODERN = "2026-07-28";

const SERVERS = { Express: serveKit, "a fetch handler": (kit: Kit) => serveFetch(fetchHost(kit).fetch) };
const ERAS = {
  legacy: { headers: {}, meta: {} },
  modern: {
    headers: { "mcp-protocol-version": MODERN, "mcp-method": "tools/call", "mcp-name": "flood" },
    meta: {
      "io.modelcontextprotocol/protocolVersion": MODERN,
      "io.modelcontextprotocol/clientCapabilities": {},
    },
  },
};

/** Calls `flood` over a bare socket, which nothing reads. */
function flood(url: string, { headers, meta }: { headers: object; meta: object }) {
  const params = { name: "flood", arguments: { count: COUNT }, _meta: { progressToken: 1, ...meta } };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  const { host, hostname, port } = new URL(url);
  const lines = Object.entries({
    host,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    "content-length": Buffer.byteLength(body),
    ...headers,
  }).map(([name, value]) => `${name}: ${value}\r\n`);
  const socket = connect(Number(port), hostname).pause();
  socket.write(`POST /mcp HTTP/1.1\r\n${lines.join("")}\r\n${body}`);
  return socket;
}

/** The number of reports, once it has stopped rising. A slow machine can only make it smaller. */
async function settledCount(seen: { sent: number }) {
  for (let before = 0; before === 0 || before !== seen.sent;) {
    before = seen.sent;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  return seen.sent;
}

for (const [where, serve] of Object.entries(SERVERS)) {
  for (const [era, request] of Object.entries(ERAS)) {
    describe(`a ${era} MCP client of ${where} that reads nothing`, () => {
      for (const then of ["reads again", "leaves"]) {
        it(`holds execute back until it ${then}`, async () => {
          const { kit, seen } = createJobs();
          const server = await serve(kit);
          const socket = flood(server.url, request);
          try {
            expect(await settledCount(seen)).toBeLessThan(COUNT / 2);
            if (then === "leaves") socket.destroy();
            else {
              let bytes = 0;
              let tail = "";
              for await (const chunk of socket) {
                bytes += chunk.length;
                tail = tail.slice(-20) + chunk.toString("latin1");
                if (tail.includes('"data":"done"')) break;
              }
              expect(tail).toContain('"data":"done"');
              expect(bytes).toBeGreaterThan(COUNT * 64 * 1024);
            }
            expect(await seen.ended.opened).toBe("succeeded");
            expect([seen.sent, seen.errors]).toEqual([COUNT, []]);
          } finally {
            socket.destroy();
            await server.close();
          }
        });
      }
    });
  }
}
