import { readFileSync } from "node:fs";
import { describe, expect, it } from "#testing";
import type { CallEvent } from "@afford/chat-kit";
import { SpanKind, SpanStatusCode } from "@opentelemetry/api";
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { ERAS, httpClient } from "../../support/clients.ts";
import { ADA, invoices, SECRET } from "../../fixtures/invoices.ts";
import { inRepo } from "../../support/processes.ts";
import { gate, refusal } from "../../support/promises.ts";
import { bearer, post } from "../../support/servers.ts";
import { serveEdge, SURFACES } from "../../support/surfaces.ts";
import { recordSpan } from "../../fixtures/call-span.ts";
import { read } from "../../support/auth-requests.ts";

const [TRACE, PARENT] = ["4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"];
const traceparent = `00-${TRACE}-${PARENT}-01`;

function observed(options: Parameters<typeof invoices>[0] = {}) {
  const events: CallEvent[] = [];
  return { events, ...invoices({ onCall: (event) => events.push(event), ...options }) };
}

/** The surface that the owner sees. An edge reaches it over HTTP. */
const surfaceOf = (name: string) =>
  name === "in-process"
    ? "direct"
    : name.startsWith("MCP on")
    ? "mcp"
    : name.endsWith("tools")
    ? "agent"
    : name.startsWith("tRPC")
    ? "trpc"
    : "http";

describe("onCall hears of each call once, and an error's id leads to its cause", () => {
  for (const [name, open] of Object.entries(SURFACES)) {
    it(name, async () => {
      const { kit, events, errors } = observed();
      const surface = await open(kit);
      const send = { id: "I1", idempotency_key: "k" };
      for (const args of [send, send, { id: "i1" }]) await surface.call("invoice_send", args, "ada");
      const { body } = await surface.call("fail", {}, "ada").finally(surface.close);

      const common = {
        surface: surfaceOf(name),
        caller: "ada",
        callId: expect.any(String),
        durationMs: expect.any(Number),
      };
      const sent = { ...common, capability: "invoice_send", resource: "invoice", id: "i1" };
      expect(events).toEqual([
        { ...sent, outcome: "ok", replayed: false },
        { ...sent, outcome: "ok", replayed: true },
        { ...sent, outcome: "error", code: "ILLEGAL_TRANSITION", replayed: false },
        {
          ...common,
          capability: "fail",
          resource: "fail",
          outcome: "error",
          code: "INTERNAL",
          replayed: false,
        },
      ]);
      expect(new Set(events.map(({ callId }) => callId)).size).toBe(4);

      const errorId = events[3].callId;
      expect(body.error.details.error_id).toBe(errorId);
      expect(errors.map(({ where }) => where)).toEqual([{ step: "execute", capability: "fail", errorId }]);
      expect(String(errors[0].error)).toContain(SECRET);
      expect(JSON.stringify([body, events])).not.toContain(SECRET);
    });
  }
});

describe("onCall", () => {
  it("hears of callers and names that are not known, and never of a token", async () => {
    const { kit, events } = observed({ principal: (auth) => auth?.token === SECRET ? { id: "ada" } : null });
    await refusal(kit.call("invoice_get", { id: "i1" }, { token: `not-${SECRET}` }));
    await refusal(kit.call("x".repeat(5000) as string, {}, { token: SECRET }));
    expect(events.map(({ code, caller, resource }) => [code, caller, resource])).toEqual([
      ["UNAUTHENTICATED", undefined, undefined],
      ["NOT_FOUND", "ada", undefined],
    ]);
    expect(events[1].capability).toHaveLength(128);
    expect(JSON.stringify(events)).not.toContain(SECRET);
  });

  it("gets a new record's id, and the caller as callerId names them", async () => {
    const { kit, events } = observed({ callerId: ({ id }) => `acme/${id}` });
    await kit.call("invoice_create", { payee: "Acme", cents: 5 }, ADA);
    expect(events).toMatchObject([{ id: "i4", caller: "acme/ada" }]);
  });

  it("can neither hold up a call nor fail it", async () => {
    const [fails, reported] = [gate(), gate<string>()];
    const { kit } = invoices({
      onCall: () => fails.opened.then(() => Promise.reject(new Error("The collector is down"))),
      onError: (_, { step }) => reported.open(step),
    });
    expect((await kit.call("invoice_send", { id: "i1" }, ADA)).state).toBe("sent");
    fails.open();
    expect(await reported.opened).toBe("onCall");
  });
});

describe("traceparent", () => {
  it("crosses an edge from an HTTP header, and is dropped if malformed", async () => {
    const { kit, events } = observed();
    const { api, mcp, close } = await serveEdge(kit);
    const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "invoice_list" } };
    for (const value of [traceparent, "00-nonsense"]) {
      const headers = { ...bearer("ada"), traceparent: value };
      await read(post(`${api}/invoice_list`, {}, headers));
      await read(post(mcp, call, headers));
    }
    await close();
    expect(events.map((event) => event.traceparent)).toEqual([
      traceparent,
      traceparent,
      undefined,
      undefined,
    ]);
  });

  for (const era of ERAS) {
    it(`crosses an edge from a ${era} client's _meta`, async () => {
      const { kit, events } = observed();
      const { mcp, close } = await serveEdge(kit);
      const client = await httpClient(era, mcp, ADA);
      await client.callTool({ name: "invoice_list", _meta: { traceparent } }).finally(() =>
        client.close().then(close)
      );
      expect(events).toMatchObject([{ outcome: "ok", traceparent }]);
    });
  }
});

describe("the manual's OpenTelemetry span", () => {
  function traced() {
    const exporter = new InMemorySpanExporter();
    const provider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
    const { kit, errors } = invoices({ onCall: (event) => recordSpan(provider.getTracer("test"), event) });
    return { kit, errors, spans: () => provider.forceFlush().then(() => exporter.getFinishedSpans()) };
  }

  it("is the code that is tested here", () => {
    const text = (path: string) => readFileSync(inRepo(path), "utf8");
    expect(text("docs/guides/observability.md")).toContain(text("tests/fixtures/call-span.ts"));
  });

  it("joins the caller's trace from behind an edge", async () => {
    const { kit, spans } = traced();
    const { api, close } = await serveEdge(kit);
    await read(post(`${api}/invoice_send`, { id: "i1" }, { ...bearer("ada"), traceparent })).finally(close);
    const [span, ...others] = await spans();
    expect([span.name, span.kind, span.status.code, others]).toEqual([
      "invoice_send",
      SpanKind.SERVER,
      SpanStatusCode.UNSET,
      [],
    ]);
    expect([span.spanContext().traceId, span.parentSpanContext?.spanId]).toEqual([TRACE, PARENT]);
    expect(span.attributes).toMatchObject({
      "kit.record_id": "i1",
      "kit.surface": "http",
      "enduser.id": "ada",
    });
  });

  it("marks a failure and not a refusal, and leaves out a trace that is not sampled", async () => {
    const { kit, spans } = traced();
    const { details } = await refusal(kit.call("fail", {}, ADA));
    await refusal(kit.call("no_such" as string, {}, ADA));
    await kit.call("invoice_list", {}, ADA, { traceparent: `00-${TRACE}-${PARENT}-00` });
    const all = await spans();
    expect(all.map(({ name, status, attributes }) => [name, status.code, attributes["error.type"]])).toEqual([
      ["fail", SpanStatusCode.ERROR, "INTERNAL"],
      ["unknown", SpanStatusCode.UNSET, "NOT_FOUND"],
    ]);
    expect(all[0].attributes["kit.call_id"]).toBe(details!.error_id);
  });
});
