// A legacy client declares its forms in `initialize`, and answers in a request of its own. No server stores either.
import { defaultCard } from "@afford/chat-kit/card";
import { createMcpFetchHandler } from "@afford/chat-kit/mcp";
import { describe, expect, it } from "#testing";
import { bills } from "../../fixtures/bills.ts";
import { CARDS, ERAS, httpClient, stdioClient, YES } from "../../support/clients.ts";
import { inVirtualTime, sleep } from "../../support/clock.ts";
import { INFO, serveFetch } from "../../support/servers.ts";

const approvalUrl = "https://desk.example.com/";
const PAY = { name: "bill_pay", arguments: { id: "b1" } };

/** Two instances of one product, and a client that speaks the protocol by hand. */
async function connect(capabilities: object = { elicitation: {} }, options = {}) {
  const { kit, world } = bills();
  const [here, there] = [0, 1].map(() => createMcpFetchHandler(kit, { ...INFO, approvalUrl, ...options }));
  const headers = {
    authorization: "Bearer ada",
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
  const send = (message: object, handler = here, more = {}) =>
    handler(
      new Request("http://localhost/mcp", {
        method: "POST",
        headers: { ...headers, ...more },
        body: JSON.stringify({ jsonrpc: "2.0", ...message }),
      }),
    );
  const params = { protocolVersion: "2025-06-18", capabilities, clientInfo: { name: "test", version: "1" } };
  const session = (await send({ id: 0, method: "initialize", params }, there)).headers.get("mcp-session-id");
  if (session) headers["mcp-session-id"] = session;

  /** Calls `pay`. `next` gives each message of its stream. */
  async function pay(params = {}) {
    const { body } = await send({ id: 7, method: "tools/call", params: { ...PAY, ...params } });
    const reader = body!.getReader();
    async function next() {
      const data = /^data: (.*)/m.exec(new TextDecoder().decode((await reader.read()).value));
      return data ? JSON.parse(data[1]) : next();
    }
    async function question() {
      await send({ id: (await next()).id, result: {} });
      return await next();
    }
    return { next, question, leave: () => reader.cancel() };
  }
  return { world, here, there, session, send, pay };
}

describe("a question to a legacy client over HTTP", () => {
  it("needs no stored session, and can't be answered twice or at another instance", async () => {
    const { world, there, send, pay } = await connect();
    const { next, question } = await pay();
    const { id, method } = await question();
    expect([method, (await send({ id, result: YES }, there)).status, world.done]).toEqual([
      "elicitation/create",
      409,
      [],
    ]);
    expect((await send({ id, result: YES })).status).toBe(202);
    expect(await next()).toMatchObject({ id: 7, result: { structuredContent: { state: "paid" } } });
    expect([(await send({ id, result: YES })).status, world.done.length]).toEqual([409, 1]);
  });

  it("is also put on a stream that carries progress", async () => {
    const { send, pay } = await connect();
    const { next, question } = await pay({ _meta: { progressToken: 1 } });
    await send({ id: (await question()).id, result: YES });
    expect((await next()).result.structuredContent.state).toBe("paid");
  });

  const notYes = [
    { result: { action: "accept" } },
    { result: { action: "accept", content: { confirm: "true" } } },
    { result: { action: "decline", content: { confirm: true } } },
    { error: { code: -32601, message: "No forms here" } },
  ];
  it("takes nothing but true for a yes", async () => {
    const { world, send, pay } = await connect();
    for (const answer of notYes) {
      const { next, question } = await pay();
      await send({ id: (await question()).id, ...answer });
      expect((await next()).result.content[0].text).toMatch(
        /^FORBIDDEN: The call was not confirmed.*#approve=/,
      );
    }
    expect(world.done).toEqual([]);
  });

  for (const [way, capabilities] of [["link", {}], ["card", CARDS]] as const) {
    it(`takes the ${way} after two seconds, if the ping's reply reaches another instance`, () =>
      inVirtualTime(async () => {
        const { there, send, pay } = await connect({ elicitation: {}, ...capabilities }, {
          card: defaultCard(),
        });
        const [{ next }, start] = [await pay(), Date.now()];
        const ping = await next();
        expect([ping.method, (await send({ id: ping.id, result: {} }, there)).status]).toEqual(["ping", 202]);
        expect((await next()).method).toBe("notifications/cancelled");
        const { details } = (await next()).result.structuredContent.error;
        expect([Object.keys(details), Date.now() - start]).toEqual([
          [way === "link" ? "url" : "advice"],
          2000,
        ]);
      }));
  }

  it("ends after ten minutes", () =>
    inVirtualTime(async () => {
      const { world, send, pay } = await connect();
      const { next, question } = await pay();
      const [{ id }, start] = [await question(), Date.now()];
      expect(await next()).toMatchObject({ method: "notifications/cancelled", params: { requestId: id } });
      expect([(await next()).result.structuredContent.error.kind, Date.now() - start]).toEqual([
        "cancelled",
        600_000,
      ]);
      expect([(await send({ id, result: YES })).status, world.done]).toEqual([409, []]);
    }));

  for (const how of ["cancels the call", "hangs up"]) {
    it(`is withdrawn when the client ${how}`, () =>
      inVirtualTime(async () => {
        const { world, send, pay } = await connect();
        const { question, leave } = await pay();
        const { id } = await question();
        await (how === "hangs up"
          ? leave()
          : send({ method: "notifications/cancelled", params: { requestId: 7 } }));
        await sleep(1);
        expect([(await send({ id, result: YES })).status, world.done]).toEqual([409, []]);
        await leave();
      }));
  }

  it("does not hold up a server that is closing", async () => {
    const { here, pay } = await connect(undefined, { shutdownTimeoutMs: 600_000 });
    const { next, question } = await pay();
    await question();
    await here.close();
    await next();
    expect((await next()).result.structuredContent.error.kind).toBe("cancelled");
  });

  it("is not put to a client that takes only JSON, or whose session id has another shape", async () => {
    const { here, session, send } = await connect();
    for (
      const more of [{ accept: "application/json" }, { "mcp-session-id": `${session}0` }, {
        "mcp-session-id": "forms",
      }]
    ) {
      const { result } = await (await send({ id: 1, method: "tools/call", params: PAY }, here, more)).json();
      expect(result.structuredContent.error.details.url).toContain("#approve=");
    }
  });

  it("gives each client its own session id, and none to one that has no forms and no cards", async () => {
    const ids = await Promise.all(
      [CARDS, CARDS, {}, { elicitation: { url: {} } }].map((one) => connect(one)),
    );
    const [first, second, ...others] = ids.map(({ session }) => session);
    expect([typeof first, first === second, others]).toEqual(["string", false, [null, null]]);
  });

  it("reaches several clients at once on this runtime's own server", async () => {
    const { kit, world } = bills();
    const server = await serveFetch(createMcpFetchHandler(kit, INFO));
    await Promise.all(["b1", "b2", "b3"].map(async (id) => {
      const elicit = ({ message }) => message.includes("Payee 2") ? { action: "decline" as const } : YES;
      const client = await httpClient("v1", `${server.url}/mcp`, { token: id, elicit });
      await client.callTool({ name: "bill_pay", arguments: { id } }).finally(() => client.close());
    })).finally(server.close);
    expect(world.done.sort()).toEqual(["b1 bill_pay b1 {}", "b3 bill_pay b3 {}"]);
  });
});

describe("a question on stdio", () => {
  for (const era of ERAS) {
    it(`is not confirmed by an empty accept, and is by a yes: ${era}`, async () => {
      const answers = [{ action: "accept" as const, content: {} }, YES];
      const env = { APPROVAL_URL: approvalUrl };
      const client = await stdioClient(era, "tests/fixtures/bills-stdio.ts", {
        env,
        elicit: () => answers.shift()!,
      });
      try {
        expect((await client.callTool(PAY)).content[0].text).toMatch(/not confirmed.*#approve=/);
        expect((await client.callTool(PAY)).structuredContent.state).toBe("paid");
      } finally {
        await client.close();
      }
    });
  }
});
