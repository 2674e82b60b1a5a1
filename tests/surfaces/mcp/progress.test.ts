import { afterAll, beforeAll, describe, expect, it } from "#testing";
import type { Client } from "@modelcontextprotocol/client";
import { serveWithEdge } from "../../support/api-hosts.ts";
import { type Era, ERAS, httpClient, stdioClient } from "../../support/clients.ts";
import { createJobs, REPORTS } from "../../fixtures/jobs.ts";

type Options = Parameters<Client["callTool"]>[1];

function callTool(era: Era, client: Client, name: string, args: Record<string, unknown>, options: Options) {
  const rest = era === "v1" ? [undefined, options] : [options];
  return client.callTool({ name, arguments: args }, ...rest as [Options]);
}

/** A client's notifications, as they come off its transport: it drops any that it reads with the result. */
function overhear({ transport }: Client) {
  const heard: Record<string, unknown>[] = [];
  const deliver = transport!.onmessage!;
  transport!.onmessage = (message, extra) => {
    if ("method" in message && message.method === "notifications/progress") heard.push(message.params!);
    deliver(message, extra);
  };
  return heard;
}

for (const era of ERAS) {
  for (const way of ["HTTP", "an edge", "stdio"]) {
    describe(`progress for a ${era} MCP client over ${way}`, () => {
      const { kit, seen } = createJobs();
      let servers: Awaited<ReturnType<typeof serveWithEdge>> | undefined;
      let client: Client;
      let heard: ReturnType<typeof overhear>;
      beforeAll(async () => {
        if (way !== "stdio") servers = await serveWithEdge(kit);
        client = servers
          ? await httpClient(era, servers[way === "HTTP" ? "owner" : "edge"].mcp)
          : await stdioClient(era, "tests/fixtures/jobs-stdio.ts");
        heard = overhear(client);
      });
      afterAll(() => client.close().then(servers?.close));

      async function report(args: Record<string, unknown>, options: Options = { onprogress() {} }) {
        const result = await callTool(era, client, "report", args, options);
        return { result, notifications: heard.splice(0) };
      }

      it("each report is a notification, with its chunk in _meta", async () => {
        const { result, notifications } = await report({ reports: REPORTS });
        expect(result.structuredContent).toMatchObject({ data: "done" });
        expect(notifications).toMatchObject([
          REPORTS[0],
          { progress: 2, total: 3, _meta: { "chat-kit/data": { text: "Hel" } } },
          { progress: 3, total: 3, _meta: { "chat-kit/data": "lo" } },
        ]);
      });

      it("the number always rises, as MCP requires", async () => {
        const { notifications } = await report({ reports: [{}, {}, { progress: 2 }, { progress: 1 }, {}] });
        const numbers = notifications.map(({ progress }) => progress as number);
        expect(numbers.map((number, at) => number > (numbers[at - 1] ?? 0))).toEqual(Array(5).fill(true));
      });

      it("a client that did not ask is sent none", async () => {
        expect((await report({ reports: REPORTS }, {})).notifications).toEqual([]);
      });

      it("a failure after a report is an error result", async () => {
        const { result, notifications } = await report({ reports: REPORTS, then: "refuse" });
        expect(result).toMatchObject({ isError: true, structuredContent: { error: { code: "CONFLICT" } } });
        expect(notifications).toHaveLength(3);
      });

      if (way === "stdio") return;

      it("the client's own callback hears a report while the call still runs", async () => {
        const { result } = await report({ reports: [{}], then: "wait" }, {
          onprogress: () => seen.resume.open(),
        });
        expect(result.structuredContent).toMatchObject({ data: "done" });
      });

      it("a write whose client has left runs to its end", async () => {
        Object.assign(seen, createJobs().seen);
        const leaver = await httpClient(era, servers![way === "HTTP" ? "owner" : "edge"].mcp);
        const options = { onprogress: () => void leaver.close() };
        await callTool(era, leaver, "report", { reports: [{}], then: "wait" }, options).catch(() => {});
        seen.resume.open();
        expect(await seen.ended.opened).toBe("succeeded");
        expect(seen.errors).toEqual([]);
      });
    });
  }
}
