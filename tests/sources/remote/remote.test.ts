import type { RequestListener } from "node:http";
import { describe, expect, it } from "#testing";
import { describeEnvelope, manifestOf } from "@afford/chat-kit";
import { connectKit, createRemoteKit, httpKitCall } from "@afford/chat-kit/remote";
import { ADA, invoices, SECRET } from "../../fixtures/invoices.ts";
import { refusal } from "../../support/promises.ts";
import { bearer, post, serve, serveKit } from "../../support/servers.ts";
import { serveEdge } from "../../support/surfaces.ts";
import { toolCall } from "../../support/wire.ts";

const { kit: owner } = invoices();
const manifest = manifestOf(owner);

/** Makes one call of a remote kit whose owner is this listener. */
async function against(listener: RequestListener, options = {}) {
  const requests: { url?: string; headers: object }[] = [];
  const server = await serve((request, response) => {
    requests.push({ url: request.url, headers: request.headers });
    listener(request, response);
  });
  const kit = createRemoteKit({
    manifest,
    call: httpKitCall({ baseUrl: `${server.url}/base/`, ...options }),
  });
  const outcome = await kit.call("invoice_pay", { id: "i2" }, ADA).catch((error) => error.toJSON().error);
  await server.close();
  return { kit, outcome, requests };
}

const answering = (status: number, body: unknown, headers = {}): RequestListener => (_, response) =>
  response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));

describe("a remote kit", () => {
  it("has its owner's manifest, with the fields that it doesn't know", async () => {
    const later = {
      ...manifest,
      region: "eu",
      capabilities: manifest.capabilities.map((one) => ({ ...one, kind: "new", cost: 1 })),
    };
    const kit = createRemoteKit({ manifest: later, call: () => Promise.reject() });
    expect(manifestOf(kit)).toEqual(later);
    expect(await kit.listFor(undefined)).toEqual(later.capabilities);
  });

  it("refuses anything that is no manifest, without quoting it", () => {
    const twice = { version: 1, capabilities: [manifest.capabilities[0], manifest.capabilities[0]] };
    for (
      const bad of [SECRET, null, { version: 2, capabilities: [] }, {
        version: 1,
        capabilities: [{ name: "x" }],
      }, twice]
    ) {
      expect(() => createRemoteKit({ manifest: bad, call: () => Promise.reject() })).toThrow(
        /^Cannot read the manifest: (?!.*hunter)/,
      );
    }
  });

  it("posts once with the caller's token, and describes a bare envelope itself", async () => {
    const envelope = await owner.call("invoice_get", { id: "i1" }, ADA);
    const { kit, outcome, requests } = await against(answering(200, envelope), {
      headers: { Authorization: "Bearer edge", "x-own": "1" },
    });
    expect(requests).toMatchObject([
      { url: "/base/invoice_pay", headers: { authorization: "Bearer ada", "x-kit-wrap": "1", "x-own": "1" } },
    ]);
    expect([outcome, kit.describe("invoice_pay", outcome)]).toEqual([envelope, describeEnvelope(envelope)]);
  });

  const foreign = {
    400: "INVALID_INPUT",
    401: "UNAUTHENTICATED",
    402: "ENTITLEMENT",
    403: "FORBIDDEN",
    404: "NOT_FOUND",
    409: "INTERNAL",
    502: "INTERNAL",
    200: "INTERNAL",
  };
  for (const [status, code] of Object.entries(foreign)) {
    it(`reads another server's ${status} as ${code}, without its text`, async () => {
      for (const body of [`<h1>${SECRET}</h1>`, { error: { code: 7, message: SECRET } }]) {
        const { outcome, requests } = await against(answering(Number(status), body));
        expect([outcome.code, requests.length]).toEqual([code, 1]);
        expect([outcome.kind, outcome.details?.outcome])
          .toEqual(["502", "200"].includes(status) ? ["no_answer", "unknown"] : ["proxy", undefined]);
        expect(JSON.stringify(outcome)).not.toContain(SECRET);
      }
    });
  }

  it("never follows a redirect", async () => {
    const { outcome, requests } = await against(answering(307, "", { location: "/elsewhere" }));
    expect([outcome.code, requests.length]).toEqual(["INTERNAL", 1]);
  });

  it("times out on a reply that never starts, or never ends, with the outcome unknown", async () => {
    const stalls: RequestListener[] = [() => {}, (_, response) => response.writeHead(200).write("{")];
    for (const stall of stalls) {
      expect((await against(stall, { timeoutMs: 50 })).outcome)
        .toEqual({
          code: "INTERNAL",
          kind: "no_answer",
          message: "Remote kit call timed out after 50ms",
          details: { outcome: "unknown" },
        });
    }
  });

  it("never retries after a reset", async () => {
    const { outcome, requests } = await against((request) => request.socket.destroy());
    expect([outcome.details, requests.length]).toEqual([{ outcome: "unknown" }, 1]);
  });

  it("keeps a name inside the base, and lets the owner suggest the right one", async () => {
    const server = await serveKit(owner);
    const kit = await connectKit({ baseUrl: server.api, headers: bearer("ada") });
    const errors = await Promise.all(
      ["invoice_gte", "..", "../../mcp", "a?b"].map((name) => refusal(kit.call(name))),
    ).finally(server.close);
    expect(errors.map(({ code }) => code)).toEqual(Array(4).fill("NOT_FOUND"));
    expect(errors[0].message).toContain('"invoice_get"');
  });

  it("can't connect as nobody, unless the owner takes it for its edge", async () => {
    const server = await serveKit(owner, { isEdge: (request) => request.headers.has("x-edge") });
    const refused = await refusal(connectKit({ baseUrl: server.api }));
    const edge = await connectKit({ baseUrl: server.api, headers: () => ({ "x-edge": "1" }) });
    const unlisted = await refusal(edge.listFor(undefined)).finally(server.close);
    expect([refused.code, unlisted.code, manifestOf(edge)]).toEqual([
      "UNAUTHENTICATED",
      "UNAUTHENTICATED",
      manifest,
    ]);
  });
});

describe("an edge", () => {
  it("replays an idempotency key, whether it is an MCP argument or an HTTP header", async () => {
    const edge = await serveEdge(invoices().kit);
    const input = { payee: "Acme", cents: 5 };
    try {
      const call = toolCall("invoice_create", { ...input, idempotency_key: "k" });
      const { result } = await (await post(edge.mcp, call, bearer("ada"))).json();
      const repeat = await post(`${edge.api}/invoice_create`, input, {
        ...bearer("ada"),
        "idempotency-key": "k",
      });
      expect(await repeat.json()).toMatchObject({ id: result.structuredContent.id, replayed: true });
    } finally {
      await edge.close();
    }
  });
});
