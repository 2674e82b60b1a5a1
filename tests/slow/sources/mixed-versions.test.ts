// An edge and its owner are deployed apart, so each must work with the other's earlier version.
import { connectKit } from "@afford/chat-kit/remote";
import { expectEnvelope, expectList, expectRefusal } from "@afford/chat-kit/testing";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { type Era, httpClient } from "../../support/clients.ts";
import { startServer } from "../../support/processes.ts";
import { bearer, post } from "../../support/servers.ts";
import { buildRelease, type Release, upgradeRelease } from "../support/release.ts";

const EDGE = "examples/expenses/edge.ts";
const OWNER = "examples/expenses/server.ts";

/** Runs an owner and an edge as processes, for the tests of one `describe`. The paths are known only later. */
function behindEdge(paths: () => { owner: string; edge: string }) {
  const servers: Awaited<ReturnType<typeof startServer>>[] = [];
  const clients: Awaited<ReturnType<typeof httpClient>>[] = [];
  beforeAll(async () => {
    servers.push(await startServer(paths().owner));
    servers.push(await startServer(paths().edge, { OWNER_URL: `${servers[0].url}/api/kit` }));
  });
  afterAll(async () => {
    await Promise.all(clients.map((client) => client.close()));
    await Promise.all(servers.map((server) => server.stop()));
  });
  return {
    api: () => `${servers[1].url}/api/kit`,
    /** An MCP client of the edge. It checks each result against the tool's output schema. */
    async connect(era: Era, options: Parameters<typeof httpClient>[2] = {}) {
      const client = await httpClient(era, `${servers[1].url}/mcp`, { token: "manager", ...options });
      clients.push(client);
      const call = (name: string, args = {}) => client.callTool({ name, arguments: args });
      return { client, call };
    },
  };
}

describe("mixed versions", { timeout: 300_000 }, () => {
  let released: Release, upgraded: Release;
  beforeAll(async () => [released, upgraded] = await Promise.all([buildRelease(), upgradeRelease()]));
  afterAll(() => Promise.all([released.remove(), upgraded.remove()]));

  // Both owners are the released example, so the same tests fit both.
  const pairs = {
    "a 0.1.0 edge in front of today's owner": () => ({
      edge: released.program(EDGE),
      owner: upgraded.program(OWNER),
    }),
    "today's edge in front of a 0.1.0 owner": () => ({ edge: EDGE, owner: released.program(OWNER) }),
  };

  for (const [name, paths] of Object.entries(pairs)) {
    describe(name, () => {
      const { api, connect } = behindEdge(paths);

      it("reads a record, and the pages of a list", async () => {
        const { call } = await connect("v1");
        const result = await call("expense_get", { id: "e4" });
        expect(expectEnvelope(result)).toMatchObject({ state: "approved", data: { cents: 42_000 } });
        expect(result.content[0].text).toContain("expense_pay");
        const first = expectList(await call("expense_list"));
        const second = expectList(await call("expense_list", { cursor: first.next_cursor }));
        expect([...first.items, ...second.items].map(({ id }) => id).join()).toBe("e7,e6,e5,e4,e3,e2,e1");
      });

      it("writes with the offered action, and refuses a stale version", async () => {
        const { call } = await connect("legacy");
        const [{ capability, args }] = expectEnvelope(await call("expense_get", { id: "e7" }))
          .allowed_next_actions;
        expectRefusal(await call(capability, { ...args, if_version: "0" }), "CONFLICT");
        expect(expectEnvelope(await call(capability, args)).state).toBe("submitted");
      });

      it("confirms with a token", async () => {
        const { call } = await connect("legacy");
        const asked = await call("expense_reject", { id: "e5", reason: "No receipt" });
        const [{ capability, args }] = expectRefusal(asked, "CONFIRMATION_REQUIRED").allowed_next_actions!;
        expect(expectEnvelope(await call(capability, args)).state).toBe("rejected");
      });

      it("asks the person where the client can, and writes only if they agree", async () => {
        const asked: string[] = [];
        const { call } = await connect("modern", {
          elicit: ({ message }) => ({ action: asked.push(message) === 1 ? "decline" : "accept" }),
        });
        expectRefusal(await call("expense_pay", { id: "e4" }), "FORBIDDEN");
        expect(expectEnvelope(await call("expense_pay", { id: "e4" })).state).toBe("paid");
        expect(asked).toEqual(["Send $420.00 to engineer?", "Send $420.00 to engineer?"]);
      });

      it("replays an idempotency key, whether it is an argument or a header", async () => {
        const { call } = await connect("modern");
        const claim = { title: "Taxi", cents: 1250, category: "travel" };
        const first = expectEnvelope(await call("expense_create", { ...claim, idempotency_key: "k" }));
        const headers = { ...bearer("manager"), "idempotency-key": "k" };
        expect(await (await post(`${api()}/expense_create`, claim, headers)).json())
          .toEqual({ ...first, replayed: true });
        expectRefusal(await call("expense_create", { ...claim, cents: 1, idempotency_key: "k" }), "CONFLICT");
      });

      it("passes on each refusal with its code and status", async () => {
        const cases = [
          ["nobody", "expense_get", { id: "e3" }, "UNAUTHENTICATED", 401],
          ["designer", "expense_get", { id: "e3" }, "NOT_FOUND", 404],
          ["manager", "expense_approve", { id: "e3" }, "FORBIDDEN", 403],
          ["manager", "expense_pay", { id: "e1" }, "ILLEGAL_TRANSITION", 409],
          ["manager", "expense_create", { title: "Taxi" }, "INVALID_INPUT", 400],
        ] as const;
        for (const [token, capability, args, code, status] of cases) {
          const response = await post(`${api()}/${capability}`, args, bearer(token));
          expect([(await response.json()).error.code, response.status]).toEqual([code, status]);
        }
      });

      it("passes on progress and an attachment, over MCP and the HTTP API", async () => {
        const messages: string[] = [];
        const listen = ({ message }) => void messages.push(message);
        const { client } = await connect("modern", { token: "designer" });
        const result = await client.callTool({ name: "expense_export" }, { onprogress: listen });
        const remote = await connectKit({ baseUrl: api(), headers: bearer("designer") });
        const { attachments } = await remote.call("expense_export", {}, undefined, { onProgress: listen });
        expect(messages).toEqual(["Exported 2 expenses", "Exported 2 expenses"]);
        expect(JSON.stringify(result.content)).toContain("expenses.csv");
        expect(attachments).toMatchObject([{ name: "expenses.csv" }]);
      });
    });
  }

  describe("a 0.1.0 edge in front of an owner that uses later features", () => {
    const { connect } = behindEdge(() => ({
      edge: released.program(EDGE),
      owner: "tests/fixtures/tickets-owner.ts",
    }));

    it("passes on links, blocked transitions, ignored arguments and a list's total", async () => {
      const { call } = await connect("v1");
      const result = await call("ticket_get", { id: "t1", colour: "red" });
      expect(expectEnvelope(result)).toMatchObject({
        links: [{ capability: "team_get", args: { id: "ops" } }],
        blocked: [{ capability: "ticket_merge", reason: "It has no duplicate" }],
        ignored: ["colour"],
      });
      expect(result.content[0].text).toContain("It has no duplicate");
      expect(expectList(await call("ticket_list")).total).toBe(5);
    });

    it("runs a bulk call, and reads the history that it left", async () => {
      const { call } = await connect("v1");
      expect(expectList(await call("ticket_close_many", { ids: ["t2", "t9"] }))).toMatchObject({
        items: [{ id: "t2", state: "closed" }],
        refused: [{ id: "t9", error: { code: "NOT_FOUND" } }],
      });
      expect(expectEnvelope(await call("ticket_history", { id: "t2" })).data.entries)
        .toMatchObject([{ capability: "ticket_close", from: "open", to: "closed" }]);
    });

    it("waits for a record to change", async () => {
      const { call } = await connect("modern");
      const { stamp } = expectEnvelope(await call("ticket_run", { id: "t3" }));
      const waiting = call("ticket_wait", { id: "t3", since: stamp });
      await call("ticket_finish", { id: "t3" });
      expect(expectEnvelope(await waiting).state).toBe("closed");
    });

    it("neither lists nor runs an internal transition", async () => {
      const { client, call } = await connect("legacy");
      const names = (await client.listTools()).tools.map(({ name }) => name);
      expect([names.includes("ticket_close"), names.includes("ticket_expire")]).toEqual([true, false]);
      expectRefusal(await call("ticket_expire", { id: "t4" }), "NOT_FOUND");
    });

    it("removes a record, and replays the removal", async () => {
      const { call } = await connect("v1");
      const args = { id: "t5", idempotency_key: "k" };
      expect(expectEnvelope(await call("ticket_delete", args)).removed).toBe(true);
      expect(expectEnvelope(await call("ticket_delete", args)))
        .toMatchObject({ removed: true, replayed: true });
      expectRefusal(await call("ticket_get", { id: "t5" }), "NOT_FOUND");
    });
  });
});
