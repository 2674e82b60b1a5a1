import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { Chat } from "../../support/chat.ts";
import { sqliteFiles } from "../../support/databases.ts";
import { startServer } from "../../support/processes.ts";
import { post } from "../../support/servers.ts";

describe("an approval that is asked by one server process and answered to another", () => {
  const files = sqliteFiles();
  let db, servers, routes;
  beforeAll(async () => {
    const DATABASE = files.path();
    db = files.open(DATABASE);
    db.exec(`PRAGMA busy_timeout = 30000;
      CREATE TABLE invoices (id, cents); CREATE TABLE reminders (id, key)`);
    servers = await Promise.all([1, 2].map(() => startServer("tests/fixtures/chat-server.ts", { DATABASE })));
    routes = servers.map(({ url }) => (body) => post(url, body));
  });
  afterAll(async () => {
    await Promise.all(servers.map((server) => server.stop()));
    files.remove();
  });

  const keysOf = (id) => db.prepare("SELECT key FROM reminders WHERE id = ?").all(id).map(({ key }) => key);
  async function asked(id, more = {}) {
    db.prepare("INSERT INTO invoices VALUES (?, 500)").run(id);
    const chat = new Chat(routes);
    await chat.tell([["invoice_remind", { id, ...more }]]);
    return chat;
  }

  it("is asked once, with the kit's question, and then writes under the approval's id", async () => {
    const chat = await asked("once");
    const [{ approval }] = chat.waiting;
    expect(approval.requestReason).toMatch(/^Ask for 500 cents\?\n.*$/);
    expect(keysOf("once")).toEqual([]);
    await chat.answer(true);
    expect(chat.calls).toMatchObject([{ state: "output-available", output: { success: true } }]);
    expect(keysOf("once")).toEqual([approval.id]);
    expect(chat.read).toContain("invoice_remind");
    expect(chat.read).not.toMatch(/confirm_token|[\da-f]{32}/);
  });

  it("writes nothing when it is denied", async () => {
    const chat = await asked("denied");
    await chat.answer(false);
    expect([chat.calls[0].state, keysOf("denied")]).toEqual(["output-denied", []]);
  });

  it("writes nothing when the record has changed meanwhile", async () => {
    const chat = await asked("changed");
    db.exec("UPDATE invoices SET cents = 9000 WHERE id = 'changed'");
    await chat.answer(true);
    expect(chat.calls[0].output.data.error).toMatchObject({ code: "CONFLICT", kind: "changed" });
    expect(keysOf("changed")).toEqual([]);
    expect(chat.read).not.toMatch(/confirm_token|[\da-f]{32}/);
  });

  it("writes once when it is sent to both servers, and again later", async () => {
    const { messages } = await asked("twice");
    const [one, other, late] = [0, 1, 0].map((index) => new Chat([routes[index]], messages));
    await Promise.all([one.answer(true), other.answer(true)]);
    await late.answer(true);
    expect([one, other, late].map(({ calls }) => !!calls[0].output.data.replayed).sort())
      .toEqual([false, true, true]);
    expect(keysOf("twice")).toHaveLength(1);
  });

  it("is asked although the model sends the right token", async () => {
    const [token] = /[\da-f]{32}/.exec((await asked("guessed")).waiting[0].approval.requestReason)!;
    const chat = await asked("guessed", { confirm_token: token });
    expect([chat.waiting.length, keysOf("guessed")]).toEqual([1, []]);
  });
});
