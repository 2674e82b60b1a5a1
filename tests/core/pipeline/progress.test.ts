import { describe, expect, it } from "#testing";
import type { Kit, Progress } from "@afford/chat-kit";
import { connectKit } from "@afford/chat-kit/remote";
import { serveWithEdge } from "../../support/api-hosts.ts";
import { gate, refusal } from "../../support/promises.ts";
import { createJobs, REPORTS } from "../../fixtures/jobs.ts";

type Jobs = { kit: Kit; seen: ReturnType<typeof createJobs>["seen"] };

for (const where of ["in-process", "on a remote kit", "through an edge"]) {
  const test = (name: string, run: (jobs: Jobs) => Promise<void>) =>
    it(name, async () => {
      const { kit, seen } = createJobs();
      if (where === "in-process") return await run({ kit, seen });
      const { remote, edge, close } = await serveWithEdge(kit);
      const client = where === "on a remote kit" ? remote : await connectKit({ baseUrl: edge.api });
      await run({ kit: client, seen }).finally(close);
    });

  describe(`onProgress ${where}`, () => {
    test("hears each report in order, with its chunk, before the result", async ({ kit }) => {
      const heard: Progress[] = [];
      const onProgress = (report: Progress) => heard.push(report);
      expect(await kit.call("report", { reports: REPORTS }, {}, { onProgress })).toMatchObject({
        data: "done",
      });
      expect(heard).toEqual(REPORTS);
    });

    test("hears a report while the call still runs", async ({ kit, seen }) => {
      const args = { reports: [{}], then: "wait" };
      expect(await kit.call("report", args, {}, { onProgress: () => seen.resume.open() }))
        .toMatchObject({ data: "done" });
    });

    test("gets the error of a call that fails after it has reported", async ({ kit }) => {
      const call = (then: string) => kit.call("report", { reports: REPORTS, then }, {}, { onProgress() {} });
      expect(await refusal(call("refuse"))).toMatchObject({ code: "CONFLICT", message: "Too late" });
      const crash = await refusal(call("crash"));
      expect(crash.code).toBe("INTERNAL");
      expect(JSON.stringify(crash)).not.toContain("secret");
    });

    test("a listener that throws or rejects is dropped, and the write succeeds", async ({ kit, seen }) => {
      for (const fail of [() => JSON.parse("{"), () => Promise.reject(new Error("gone"))]) {
        let calls = 0;
        const onProgress = () => (calls++, fail());
        expect(await kit.call("report", { reports: REPORTS }, {}, { onProgress }))
          .toMatchObject({ data: "done" });
        expect(calls).toBe(1);
      }
      expect(seen.errors).toEqual([]);
    });

    test("a write whose listener hangs and then leaves runs to its end", async ({ kit, seen }) => {
      const controller = new AbortController();
      const onProgress = () => new Promise(() => queueMicrotask(() => controller.abort()));
      await kit.call("flood", { count: 500 }, {}, { onProgress, signal: controller.signal }).catch(() => {});
      expect(await seen.ended.opened).toBe("succeeded");
      expect([seen.sent, seen.errors]).toEqual([500, []]);
    });

    test("with no listener, a report is not even read", async ({ kit, seen }) => {
      await kit.call("unreadable");
      expect(seen.errors).toEqual([]);
    });

    test("a report that is no JSON goes to onError, and the write succeeds", async ({ kit, seen }) => {
      expect(await kit.call("unreadable", {}, {}, { onProgress() {} })).toMatchObject({ data: "done" });
      expect(seen.errors).toHaveLength(1);
    });
  });
}

describe("back-pressure in-process", () => {
  it("execute waits for the promise that the listener returns", async () => {
    const { kit, seen } = createJobs();
    const [heard, release] = [gate(), gate()];
    const call = kit.call("flood", { count: 3 }, {}, { onProgress: () => (heard.open(), release.opened) });
    await heard.opened;
    await new Promise((resolve) => setTimeout(resolve));
    expect(seen.sent).toBe(0);
    release.open();
    await call;
    expect(seen.sent).toBe(3);
  });
});
