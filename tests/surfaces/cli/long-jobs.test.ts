import { ChatKitError } from "@afford/chat-kit";
import { runTimers } from "@afford/chat-kit/testing";
import { describe, expect, it } from "#testing";
import { bookings, withoutWorker } from "../../fixtures/bookings.ts";
import { nextCommands, pressCtrlC } from "../../support/cli-session.ts";
import { start } from "../../support/processes.ts";
import { serveKit } from "../../support/servers.ts";

/** Runs a test with a held booking on a server, and a way to start the package's program against it. */
async function withServer(test) {
  const made = bookings();
  await made.call("create");
  const server = await serveKit(withoutWorker(made.kit), { auth: () => ({ token: "acme/ada" }) });
  const children = [];
  const run = (...args) => {
    children.push(start("src/commands/bin.ts", { args: [server.api, "booking", ...args] }));
    return children.at(-1);
  };
  try {
    await test({ ...made, run, cutConnections: server.cutConnections });
  } finally {
    await Promise.all(children.map((child) => child.stop())).then(server.close);
  }
}

describe("a command that starts a long job", () => {
  it("reports each change on stderr, outlasts an outage, and prints only the end", () =>
    withServer(async ({ run, call, kit, world }) => {
      const outage = new Promise((resolve) => {
        world.hooks.pay = () =>
          void (world.hooks.load = () => {
            resolve(world.hooks = {});
            throw new ChatKitError("UNAVAILABLE", "Try again");
          });
      });
      const child = run("pay", "b1");
      await outage;
      await call("edit", { note: "half\u001bway" });
      await child.until("stderr", /way\)\n/);
      await runTimers(kit);
      expect(await child.exited).toBe(0);
      expect(child.output.stdout).toMatch(/^booking b1 is sent\n/);
      expect(child.output.stderr).toBe(
        "booking b1 is sending\nbooking b1 is sending (note: half\\u001bway)\nbooking b1 is sent\n",
      );
    }));

  it("goes on waiting after its connection is cut", () =>
    withServer(async ({ run, kit, world, cutConnections }) => {
      const waiting = new Promise((resolve) => world.hooks.pay = () => void (world.hooks.load = resolve));
      const child = run("pay", "b1");
      await waiting.then(cutConnections).then(() => runTimers(kit));
      expect([await child.exited, child.output.stdout.split("\n")[0]]).toEqual([0, "booking b1 is sent"]);
    }));

  it("answers at once with --no-wait, and `wait` follows the job later", () =>
    withServer(async ({ run, call, kit }) => {
      const first = run("pay", "b1", "--no-wait");
      expect([await first.exited, first.output.stderr]).toEqual([0, ""]);
      const [, since] = /booking wait b1 --since (\w+)/.exec(first.output.stdout);
      await call("edit", { note: "half way" });
      const second = run("wait", "b1", "--since", since, "--json");
      await second.until("stderr", /^{"progress":{"message":"booking b1 is sending"}}\n/);
      await runTimers(kit);
      expect([await second.exited, JSON.parse(second.output.stdout).state]).toEqual([0, "sent"]);
    }));

  it("stops waiting on Ctrl-C, leaves the job running, and says how to go on", () =>
    withServer(async ({ run, state }) => {
      const child = run("pay", "b1");
      await child.until("stderr", /is sending\n/);
      pressCtrlC(child);
      expect([await child.exited, state()]).toEqual([130, "sending"]);
      expect(nextCommands(child.output.stdout).join()).toMatch(/booking cancel b1.*booking wait b1/);
    }));

  it("exits with 3 if the wait is refused, since the write was made", () =>
    withServer(async ({ run, world }) => {
      world.hooks.pay = () => void (world.hooks.load = () => world.rows.clear());
      const child = run("pay", "b1");
      expect([await child.exited, child.output.stdout.split("\n")[0]]).toEqual([3, "booking b1 is sending"]);
      expect(child.output.stderr).toMatch(/NOT_FOUND.*\nThe call succeeded/);
    }));
});
