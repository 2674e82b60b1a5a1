import { describe, expect, it } from "#testing";
import { type Host, HOSTS } from "../../support/api-hosts.ts";
import { createJobs, REPORTS } from "../../fixtures/jobs.ts";

const SSE = "text/event-stream";
const NDJSON = "application/x-ndjson";

const linesOf = async (response: Response) =>
  (await response.text()).trimEnd().split("\n").map((line) => JSON.parse(line));

const eventsOf = async (response: Response) =>
  (await response.text()).split(/(?<=\n\n)/).map((frame) => {
    const [, event, data] = /^event: (\w+)\ndata: (.*)\n\n$/.exec(frame)!;
    return [event, JSON.parse(data)];
  });

for (const [where, serve] of Object.entries(HOSTS)) {
  type Call = (name: string, args: unknown, accept: string, init?: RequestInit) => ReturnType<Host["send"]>;
  const test = (
    name: string,
    run: (call: Call, seen: ReturnType<typeof createJobs>["seen"]) => Promise<void>,
  ) =>
    it(name, async () => {
      const { kit, seen } = createJobs();
      const server = await serve(kit);
      const call: Call = (name, args, accept, init) =>
        server.send(`/${name}`, { ...init, method: "POST", body: JSON.stringify(args), headers: { accept } });
      await run(call, seen).finally(server.close);
    });

  describe(`progress over HTTP on ${where}`, () => {
    test("server-sent events end with the envelope", async (call) => {
      const response = await call("report", { reports: REPORTS }, SSE);
      expect(response.headers.get("content-type")).toBe(SSE);
      const events = await eventsOf(response);
      expect(events.pop()).toMatchObject(["result", { data: "done" }]);
      expect(events).toEqual(REPORTS.map((report) => ["progress", report]));
    });

    test("lines of JSON end with the envelope", async (call) => {
      const lines = await linesOf(await call("report", { reports: REPORTS }, NDJSON));
      expect(lines.pop()).toMatchObject({ data: "done" });
      expect(lines).toEqual(REPORTS.map((progress) => ({ progress })));
      expect(await linesOf(await call("report", { reports: [] }, NDJSON))).toMatchObject([{ data: "done" }]);
    });

    test("a failure after a report is the last event", async (call) => {
      const args = { reports: REPORTS, then: "refuse" };
      const body = { error: { code: "CONFLICT", message: "Too late" } };
      expect((await eventsOf(await call("report", args, SSE))).slice(3)).toEqual([["error", body]]);
      expect((await linesOf(await call("report", args, NDJSON))).slice(3)).toEqual([body]);
    });

    test("a refusal before any report keeps its own status", async (call) => {
      const response = await call("report", {}, SSE);
      expect([response.status, (await response.json()).error.code]).toEqual([400, "INVALID_INPUT"]);
    });

    test("a caller who did not ask gets plain JSON", async (call) => {
      for (const accept of ["*/*", "application/json", `${SSE};q=0, */*`]) {
        expect((await (await call("report", { reports: REPORTS }, accept)).json()).data).toBe("done");
      }
    });

    test(
      "a reader who stops reading holds execute back, and one who leaves lets it finish",
      async (call, seen) => {
        const count = 2000; // 125 MiB, far more than any socket buffers
        const controller = new AbortController();
        const response = await call("flood", { count }, NDJSON, { signal: controller.signal });
        const reader = response.body!.getReader();
        await reader.read();
        // That nothing happens can only be seen by waiting. A slow machine makes this pass sooner, never fail.
        for (let before = -1; before !== seen.sent;) {
          before = seen.sent;
          await new Promise((resolve) => setTimeout(resolve, 100));
        }
        expect(seen.sent).toBeLessThan(count);

        await reader.cancel();
        if (where !== "a fetch handler") controller.abort();
        expect(await seen.ended.opened).toBe("succeeded");
        expect([seen.sent, seen.errors]).toEqual([count, []]);
      },
    );
  });
}
