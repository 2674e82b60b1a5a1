import process from "node:process";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { createKit, defineResource, withJsonSchema } from "@afford/chat-kit";
import { describe, expect, it } from "../support/bdd.ts";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");

function heap() {
  collect();
  return process.memoryUsage().heapUsed;
}

describe("the default ledger", () => {
  it("keeps memory flat over a million writes to different records", async () => {
    let writes = 0;
    const view = withJsonSchema({
      "~standard": { version: 1, vendor: "test", validate: (value) => ({ value }) },
    }, {});
    const execute = () => ({ state: "shut", view: ++writes });
    const door = defineResource({
      name: "door",
      states: ["open", "shut"],
      view,
      load: () => ({ state: "open", view: 0 }),
      transitions: { shut: { from: "open", to: "shut", title: "Shut", execute } },
    });
    const kit = createKit({ resources: [door], ctx: {}, principal: () => "me" });
    // One signal for all, as a server's own might be: a listener left on it would be a leak too.
    const { signal } = new AbortController();
    const writeUpTo = async (total: number) => {
      while (writes < total) await kit.call("door_shut", { id: `d${writes}` }, undefined, { signal });
      return heap();
    };

    const before = await writeUpTo(50_000);
    // Four bytes kept for each write would fail this.
    expect(await writeUpTo(1_050_000) - before).toBeLessThan(3_000_000);
  });
});
