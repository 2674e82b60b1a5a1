import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { ChatKitError } from "@afford/chat-kit";
import { connectKit } from "@afford/chat-kit/remote";
import { runTimers } from "@afford/chat-kit/testing";
import { afterEach, describe, expect, it } from "#testing";
import { bookings, failing, withoutWorker } from "../../fixtures/bookings.ts";
import { ERAS, httpClient, stdioClient } from "../../support/clients.ts";
import { serveKit } from "../../support/servers.ts";

const PAY = { name: "booking_pay", arguments: { id: "b1" } };
const auth = (request) => ({
  token: request.headers.get("authorization")?.slice("Bearer ".length) ?? "edge/edge",
});

describe("a task", () => {
  const open: { close(): unknown }[] = [];
  afterEach(async () => {
    for (const one of open.splice(0).reverse()) await one.close();
  });

  async function serve(kit, options = {}) {
    open.push(await serveKit(withoutWorker(kit), { auth, isEdge: () => true, ...options }));
    return open.at(-1);
  }
  async function tasksOf({ mcp }, token = "acme/ada") {
    const tasks = new TasksClientExtension();
    open.push(await httpClient("modern", mcp, { token, extensions: [tasks] }));
    return tasks;
  }
  /** A booking that has been paid for by a client that takes tasks. */
  async function started(setup = {}) {
    const made = bookings(setup);
    await made.call("create");
    const server = await serve(made.kit);
    const tasks = await tasksOf(server);
    const outcome = await tasks.callTool(PAY);
    return { ...made, server, tasks, outcome, taskId: outcome.task?.taskId };
  }

  it("is working until its record leaves the working states, and then has the record's tool result", async () => {
    const { kit, tasks, outcome, taskId } = await started();
    expect(outcome).toMatchObject({ kind: "task", task: { status: "working", statusMessage: "sending" } });
    expect(await tasks.get(taskId)).toMatchObject({ status: "working", createdAt: outcome.task.createdAt });
    await runTimers(kit);
    const { status, result } = await tasks.waitFor(taskId);
    expect([status, result.structuredContent.state]).toEqual(["completed", "sent"]);
    expect(result.content).toEqual([{
      type: "text",
      text: kit.describe("booking_get", result.structuredContent),
    }]);
  });

  it("is served by an edge and by grouped tools, whichever started it", async () => {
    const { kit, call, server, tasks, taskId } = await started();
    const remote = await connectKit({ baseUrl: server.api });
    const edge = await tasksOf(await serve(remote, { tools: "grouped" }));
    await call("create", { id: "ü/2 &at=1" });
    const { task } = await edge.callTool({ name: "booking", arguments: { action: "pay", id: "ü/2 &at=1" } });
    await edge.cancel(task.taskId);
    await runTimers(kit);
    expect((await tasks.get(task.taskId)).status).toBe("cancelled");
    expect((await edge.get(taskId)).result.structuredContent.allowed_next_actions).toContainEqual(
      expect.objectContaining({ capability: "booking", args: { action: "resend", id: "b1" } }),
    );
  });

  it("works over stdio", async () => {
    const tasks = new TasksClientExtension();
    open.push(await stdioClient("modern", "tests/fixtures/bookings-stdio.ts", { extensions: [tasks] }));
    const { task } = await tasks.callTool(PAY);
    expect((await tasks.waitFor(task.taskId, { pollIntervalMs: 20 })).result.structuredContent.state).toBe(
      "sent",
    );
  });

  it("is cancelled by the `cancel` move, once, and not after it has ended", async () => {
    const { kit, call, tasks, taskId, world } = await started();
    await Promise.all([tasks.cancel(taskId), tasks.cancel(taskId)]);
    expect([(await tasks.get(taskId)).status, await runTimers(kit)]).toEqual(["cancelled", 0]);

    await call("create", { id: "b2" });
    const { task } = await tasks.callTool({ ...PAY, arguments: { id: "b2" } });
    await runTimers(kit).then(() => tasks.cancel(task.taskId));
    expect(world.made).toEqual(["pay acme/b1", "cancel acme/b1", "pay acme/b2", "send acme/b2"]);
  });

  it("acknowledges a cancellation and goes on, if its job has no cancel", async () => {
    const { tasks, taskId } = await started({ resource: { working: { states: ["sending"] } } });
    await tasks.cancel(taskId);
    expect((await tasks.get(taskId)).status).toBe("working");
  });

  it("says why it was not cancelled, and goes on", async () => {
    const setups = {
      "FORBIDDEN: Too late": { moves: { cancel: { guard: () => ({ reason: "Too late" }) } } },
      "FORBIDDEN": { resource: { policy: ({ name }) => name !== "cancel" } },
      "INTERNAL": { moves: { cancel: { execute: failing() } } },
    };
    for (const [message, setup] of Object.entries(setups)) {
      const { tasks, taskId } = await started(setup);
      const error = await tasks.cancel(taskId).catch((error) => error);
      expect([error.message, (await tasks.get(taskId)).status]).toEqual([
        expect.stringContaining(message),
        "working",
      ]);
      expect(JSON.stringify([error.message, error.data])).not.toContain("provider");
    }
  });

  it("is not found by a caller who can't load its record, and another tenant's record is their own", async () => {
    const { server, taskId, as, state } = await started();
    const other = await tasksOf(server, "zen/ada");
    for (const id of [taskId, "b1", taskId.replace("booking", "nothing"), `${taskId}x`]) {
      for (const request of [() => other.get(id), () => other.cancel(id), () => other.update(id, {})]) {
        await expect(request()).rejects.toMatchObject({ code: -32602, message: "Task not found" });
      }
    }
    await as("zen/ada")("create", { note: "theirs" });
    await other.cancel(taskId);
    expect([(await other.get(taskId)).result.structuredContent.data, state()]).toEqual([
      { note: "theirs" },
      "sending",
    ]);
  });

  it("outlasts an outage, which is an error of that one request", async () => {
    const { tasks, taskId, world } = await started();
    world.hooks.load = () => {
      throw new ChatKitError("UNAVAILABLE", "Try again");
    };
    await expect(tasks.get(taskId)).rejects.toMatchObject({ code: -32603, data: { code: "UNAVAILABLE" } });
    world.hooks = {};
    expect((await tasks.get(taskId)).status).toBe("working");
  });

  it("is not the answer to a read, a refusal, or a write that starts no work", async () => {
    const { tasks } = await started();
    for (const name of ["booking_get", "booking_pay", "booking_edit", "booking_cancel"]) {
      expect([name, (await tasks.callTool({ ...PAY, name })).kind]).toEqual([name, "result"]);
    }
  });

  it("is not the answer for a caller who may not use `get`, or where it would lose an attachment", async () => {
    const attachments = [{ data: "hi", mimeType: "text/plain" }];
    const setups = [
      { options: { visible: ({ name }) => name !== "booking_get" } },
      { resource: { get: { scopes: ["read"] } } },
      { moves: { pay: { execute: () => ({ state: "sending", view: {}, attachments }) } } },
    ];
    for (const setup of setups) {
      expect((await started(setup)).outcome.result.structuredContent.state).toBe("sending");
    }
  });

  for (const era of ERAS) {
    it(`is not the answer for a ${era} client without the extension, which gets there by waiting`, async () => {
      const { kit, call } = bookings();
      await call("create");
      const client = await httpClient(era, (await serve(kit)).mcp, { token: "acme/ada" });
      open.push(client);
      const { structuredContent } = await client.callTool(PAY);
      const wait = structuredContent.allowed_next_actions.find(({ intent }) => intent === "poll");
      const [ended] = await Promise.all([
        client.callTool({ name: wait.capability, arguments: wait.args }),
        runTimers(kit),
      ]);
      expect(ended.structuredContent.state).toBe("sent");
    });
  }

  it("is advertised only by a kit that has working states", async () => {
    const advertises = async (setup) => {
      const { client } = await tasksOf(await serve(bookings(setup).kit));
      return "io.modelcontextprotocol/tasks" in { ...client.getServerCapabilities().extensions };
    };
    expect([await advertises({}), await advertises({ resource: { working: undefined } })]).toEqual([
      true,
      false,
    ]);
  });
});
