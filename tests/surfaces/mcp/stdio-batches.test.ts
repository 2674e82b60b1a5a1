import { afterEach, describe, expect, it } from "#testing";
import { type Child, start } from "../../support/processes.ts";
import { toolCall } from "../../support/wire.ts";

const ping = (id: unknown) => ({ jsonrpc: "2.0", id, method: "ping" });
const notice = (name: string, params = {}) => ({ jsonrpc: "2.0", method: `notifications/${name}`, params });

describe("a batch on stdio", () => {
  let child: Child;
  afterEach(() => child.stop());

  /** Sends these lines and ends the input. Resolves to every reply but that to `initialize`. */
  async function replies(protocolVersion: string, ...lines: unknown[]) {
    child = start("tests/fixtures/desk-stdio.ts");
    const params = { protocolVersion, capabilities: {}, clientInfo: { name: "test", version: "1" } };
    const all = [{ jsonrpc: "2.0", id: 0, method: "initialize", params }, ...lines];
    child.process.stdin.end(all.map((line) => `${JSON.stringify(line)}\n`).join(""));
    expect(await child.exited).toBe(0);
    return child.output.stdout.trim().split("\n").map((line) => JSON.parse(line)).filter(({ id }) =>
      id !== 0
    );
  }

  it("is answered in one line under 2025-03-26, even if the input ends while a call runs", async () => {
    const calls = [toolCall("hold", { note: "a" }, 1), toolCall("measure", '{"text":"abc"}', 2)];
    const [batch, ...rest] = await replies("2025-03-26", [notice("initialized")], [
      ...calls,
      notice("other"),
    ]);
    expect(rest).toEqual([]);
    expect(batch.sort((a, b) => a.id - b.id).map(({ result }) => result.structuredContent.data))
      .toMatchObject([{ note: "a" }, { length: 3 }]);
  });

  it("refuses each bad member, and serves the others", async () => {
    const [batch] = await replies("2025-03-26", [7, ping(1), ping(1), { ...ping(2), method: "initialize" }]);
    expect(batch.map(({ id, error }) => [id, error?.code]))
      .toEqual([[null, -32600], [1, -32600], [2, -32600], [1, undefined]]);
  });

  it("does not wait for a request that was cancelled", async () => {
    const batch = [toolCall("hold", { note: "b", ms: 1 }, 1), ping(2)];
    expect(await replies("2025-03-26", batch, notice("cancelled", { requestId: 1 })))
      .toEqual([[{ jsonrpc: "2.0", id: 2, result: {} }]]);
  });

  it("is refused whole if it is empty or too long", async () => {
    const refused = await replies("2025-03-26", [], Array.from({ length: 101 }, (_, n) => ping(n + 1)));
    expect(refused.map(({ error }) => error.message))
      .toEqual(Array(2).fill("A batch must hold from 1 to 100 messages"));
  });

  it("is refused under a later version, which has none", async () => {
    expect((await replies("2025-06-18", [ping(1)]))[0].error.message).toContain("Only protocol 2025-03-26");
  });
});
