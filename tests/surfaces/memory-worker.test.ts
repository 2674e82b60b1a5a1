import { McpServer } from "@modelcontextprotocol/server";
import { initTRPC } from "@trpc/server";
import { memoryScheduler, startWorker } from "@afford/chat-kit";
import { toAgentTools, toAiSdkAgent, toAiSdkTools } from "@afford/chat-kit/agent";
import { createKitApp, kitRouter } from "@afford/chat-kit/express";
import { createHttpFetchHandler, createHttpHandler } from "@afford/chat-kit/http";
import { createMcpFetchHandler, registerKit } from "@afford/chat-kit/mcp";
import { createTestClient, runTimers } from "@afford/chat-kit/testing";
import { toTrpcRouter } from "@afford/chat-kit/trpc";
import { describe, expect, it } from "#testing";
import { bookings } from "../fixtures/bookings.ts";
import { start } from "../support/processes.ts";
import { gate } from "../support/promises.ts";
import { INFO } from "../support/servers.ts";

const auth = { token: "acme/ada" };
const CLOSABLE = {
  createMcpFetchHandler: (kit) => createMcpFetchHandler(kit, INFO),
  createHttpFetchHandler: (kit) => createHttpFetchHandler(kit, INFO),
  kitRouter: (kit) => kitRouter(kit, INFO),
  createKitApp: (kit) => createKitApp(kit, INFO),
};
const OTHERS = {
  registerKit: (kit) => registerKit(new McpServer(INFO), kit, { lint: false }),
  createHttpHandler,
  toTrpcRouter: (kit) => toTrpcRouter(kit, initTRPC.create(), { auth: () => auth }),
  toAgentTools,
  toAiSdkTools,
  toAiSdkAgent: (kit) => toAiSdkAgent(kit, { auth }),
};

/** Pays for a new booking, which makes its `send` due at once. */
const pay = ({ call }, id = "b1") => call("create", { id }).then(() => call("pay", { id }));

/** The state in which a booking's job ends. */
const ending = async ({ call }, id = "b1") => (await call("wait", { id })).state;

/** A worker that was woken by an earlier write has taken its timer before this timeout fires. */
const nextTurn = () => new Promise((resolve) => setTimeout(resolve));

async function expectNoWorker(made) {
  await pay(made, "unserved");
  await nextTurn();
  expect(await runTimers(made.kit)).toBe(1);
}

describe("timers in memory", () => {
  for (const [name, serve] of Object.entries(CLOSABLE)) {
    it(`run from ${name} until its close()`, async () => {
      const made = bookings();
      const server = serve(made.kit);
      await pay(made);
      expect(await ending(made)).toBe("sent");
      await server.close();
      await expectNoWorker(made);
    });
  }

  for (const [name, serve] of Object.entries(OTHERS)) {
    it(`run from ${name}`, async () => {
      const made = bookings();
      await serve(made.kit);
      await pay(made);
      expect(await ending(made)).toBe("sent");
    });
  }

  it("run with an explicit memoryScheduler(), through a wrapper, also if they were set before", async () => {
    const made = bookings({ options: { scheduler: memoryScheduler() } });
    await pay(made);
    const handler = createHttpFetchHandler({ ...made.kit }, INFO);
    expect(await ending(made).finally(handler.close)).toBe("sent");
  });

  it("run when their time comes, with no further request", async () => {
    const made = bookings();
    const handler = createHttpFetchHandler(made.kit, INFO);
    const { stamp } = await made.call("create", { expires: Date.now() + 50 });
    expect((await made.call("wait", { since: stamp }).finally(handler.close)).state).toBe("expired");
  });

  it("do not run for the test client", async () => {
    const made = bookings();
    const client = await createTestClient(made.kit, { auth });
    await expectNoWorker(made).finally(client.close);
  });

  it("run once with several handlers, until the last has closed, and again for a new one", async () => {
    const made = bookings();
    const [first, second] = [createHttpFetchHandler(made.kit, INFO), createMcpFetchHandler(made.kit, INFO)];
    await Promise.all([first.close(), first.close()]);
    await pay(made);
    expect([await ending(made), made.world.made]).toEqual(["sent", ["pay acme/b1", "send acme/b1"]]);
    await second.close();
    await expectNoWorker(made);

    const third = createHttpFetchHandler(made.kit, INFO);
    await pay(made, "b2");
    expect(await ending(made, "b2").finally(third.close)).toBe("sent");
  });

  it("are left to the author's own worker, with its concurrency, until that stops", async () => {
    const made = bookings();
    const handler = createHttpFetchHandler(made.kit, INFO);
    const worker = await startWorker(made.kit, { concurrency: 1 });
    const [begun, release] = [gate(), gate()];
    made.world.hooks.send = () => (begun.open(), release.opened);
    await pay(made);
    await begun.opened;
    await pay(made, "b2");
    await nextTurn();
    expect(made.world.attempts.filter(({ move }) => move === "send")).toHaveLength(1);

    const stopped = worker.stop();
    release.open();
    await stopped;
    expect(await ending(made, "b2").finally(handler.close)).toBe("sent");
  });

  it("run before close() resolves, if the last call has made them due", async () => {
    const made = bookings();
    const handler = createHttpFetchHandler(made.kit, { ...INFO, auth: () => auth });
    await made.call("create");
    made.world.hooks.send = nextTurn;
    const paid = handler(new Request("http://localhost/api/kit/booking_pay?id=b1", { method: "POST" }));
    await handler.close();
    expect([made.state(), (await paid).status]).toEqual(["sent", 200]);
  });

  it("delay close() by shutdownTimeoutMs at most", async () => {
    const made = bookings();
    const handler = createHttpFetchHandler(made.kit, { ...INFO, shutdownTimeoutMs: 1 });
    const release = gate();
    made.world.hooks.send = () => release.opened;
    await pay(made);
    const [error, logged] = [console.error, [] as string[]];
    console.error = (line) => void logged.push(line);
    await handler.close().finally(() => console.error = error);
    expect([made.state(), logged.length]).toEqual(["sending", 1]);
    release.open();
    expect(await ending(made)).toBe("sent");
  });

  it("keep a process alive only while they are due", async () => {
    const child = start("tests/fixtures/unclosed-handlers.ts");
    expect([await child.exited, child.output.stdout]).toEqual([0, "sent\n"]);
  });
});

describe("timers in another scheduler", () => {
  it("are not run by a server", async () => {
    // The copy has the scheduler's methods, and not the symbol that says that it is in memory.
    const scheduler = Object.fromEntries(Object.entries(memoryScheduler()));
    const made = bookings({ options: { scheduler } });
    const handler = createHttpFetchHandler(made.kit, INFO);
    await expectNoWorker(made).finally(handler.close);
  });
});
