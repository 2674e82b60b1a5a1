import { describe, expect, it } from "#testing";
import { actingAs, createKit, lintKit } from "@afford/chat-kit";
import { createTestClient, expectEnvelope, expectRefusal } from "@afford/chat-kit/testing";
import { scan, type Scans } from "../../examples/scans/scan.ts";
import { work } from "../../examples/scans/worker.ts";
import { stdioClient } from "../support/clients.ts";

describe("the scans example", () => {
  it("offers its poll until a worker has finished, and is clean under lint", async () => {
    const scans: Scans = new Map();
    const kit = createKit({ resources: [scan], ctx: scans, principal: () => "me" });
    const { call, close } = await createTestClient(kit);
    let envelope = expectEnvelope(await call("scan_create", { file: " a.pdf " }));
    const seen = [envelope.state];
    for (let poll; (poll = envelope.allowed_next_actions.find(({ intent }) => intent === "poll"));) {
      const result = await call(poll);
      await work(kit, scans);
      envelope = expectEnvelope(await call("scan_get", { id: expectEnvelope(result).id }));
      seen.push(envelope.state);
    }
    expect(seen).toEqual(["queued", "running", "running", "running", "running", "done"]);
    expect([envelope.data, lintKit(kit)]).toEqual([{ file: "a.pdf", percent: 100 }, []]);
    expectRefusal(await call("scan_cancel", { id: envelope.id }).finally(close), "ILLEGAL_TRANSITION");
  });

  it("keeps a scan cancelled when the worker's move comes just after", async () => {
    const scans: Scans = new Map([["s1", { state: "running", view: { file: "a.pdf", percent: 75 } }]]);
    const kit = createKit({ resources: [scan], ctx: scans, principal: () => "me" });
    const cancelling = actingAs(kit, "me").call("scan_cancel", { id: "s1" });
    await work(kit, scans);
    expect([(await cancelling).state, scans.get("s1")!.state]).toEqual(["cancelled", "cancelled"]);
  });

  it("ends a wait with the worker's move over stdio, and lists none of those moves", async () => {
    const client = await stdioClient("legacy", "examples/scans/stdio.ts");
    try {
      expect((await client.listTools()).tools.map(({ name }) => name).sort())
        .toEqual(["scan_cancel", "scan_create", "scan_get", "scan_status", "scan_wait"]);
      const { id, stamp } = expectEnvelope(
        await client.callTool({ name: "scan_create", arguments: { file: "a.pdf" } }),
      );
      const waited = await client.callTool({ name: "scan_wait", arguments: { id, since: stamp } });
      expect(expectEnvelope(waited).state).toBe("running");
    } finally {
      await client.close();
    }
  });
});
