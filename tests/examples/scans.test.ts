import { describe, expect, it } from "#testing";
import { createKit, lintKit } from "@afford/chat-kit";
import { createTestClient, expectEnvelope, expectRefusal } from "@afford/chat-kit/testing";
import { scan, type Scans } from "../../examples/scans/scan.ts";
import { work } from "../../examples/scans/worker.ts";

describe("the scans example", () => {
  it("offers its poll until a worker has finished, and is clean under lint", async () => {
    const scans: Scans = new Map();
    const kit = createKit({ resources: [scan], ctx: scans, principal: () => "me" });
    const { call, close } = await createTestClient(kit);
    let envelope = expectEnvelope(await call("scan_create", { file: " a.pdf " }));
    const seen = [envelope.state];
    for (let poll; (poll = envelope.allowed_next_actions.find(({ intent }) => intent === "poll"));) {
      const result = await call(poll);
      work(scans);
      envelope = expectEnvelope(await call("scan_get", { id: expectEnvelope(result).id }));
      seen.push(envelope.state);
    }
    expect(seen).toEqual(["queued", "running", "running", "running", "running", "done"]);
    expect([envelope.data, lintKit(kit)]).toEqual([{ file: "a.pdf", percent: 100 }, []]);
    expectRefusal(await call("scan_cancel", { id: envelope.id }).finally(close), "ILLEGAL_TRANSITION");
  });
});
