// What clients send, and what each reply is held to.
import assert from "node:assert/strict";
import { argumentsOf, checkView, TOOL } from "./records.mjs";

// The newest legacy version that every contender speaks.
const VERSIONS = { legacy: "2025-06-18", modern: "2026-07-28" };
const CLIENT = { name: "bench", version: "1.0.0" };
const MODERN_META = {
  "io.modelcontextprotocol/protocolVersion": VERSIONS.modern,
  "io.modelcontextprotocol/clientInfo": CLIENT,
  "io.modelcontextprotocol/clientCapabilities": {},
};

function rpc(era, id, method, params, checkResult) {
  const modern = era === "modern";
  return {
    path: "/mcp",
    headers: {
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": VERSIONS[era],
      ...modern && { "mcp-method": method },
      ...modern && params.name && { "mcp-name": params.name },
    },
    body: { jsonrpc: "2.0", id, method, params: modern ? { ...params, _meta: MODERN_META } : params },
    check(reply) {
      // A server may answer with JSON, or with a stream of one event.
      const text = String(reply);
      const message = JSON.parse(text.startsWith("{") ? text : /^data: (.+)$/m.exec(text)[1]);
      assert.equal(message.id, id);
      checkResult(message.result);
    },
  };
}

/** What a client sends on stdio before anything else. */
export function opening(era) {
  if (era === "modern") return [];
  const params = { protocolVersion: VERSIONS.legacy, capabilities: {}, clientInfo: CLIENT };
  return [
    rpc(
      era,
      "opening",
      "initialize",
      params,
      (result) => assert.equal(result.protocolVersion, VERSIONS.legacy),
    ),
    { body: { jsonrpc: "2.0", method: "notifications/initialized" } },
  ];
}

export function toolsCall(era) {
  return (n) =>
    rpc(
      era,
      n,
      "tools/call",
      { name: TOOL, arguments: argumentsOf(n) },
      ({ content, structuredContent }) => {
        // The kit has the view inside an envelope.
        const view = structuredContent.data ?? structuredContent;
        checkView(view, n);
        assert.ok(content[0].text.includes(`"cents":${view.cents}`));
      },
    );
}

export function toolsList(era, tools) {
  return rpc(era, 1, "tools/list", {}, (result) => {
    assert.equal(result.tools.length, tools);
    assert.ok(result.tools.every((tool) => tool.inputSchema && tool.outputSchema));
  });
}

/** Sends one request again and again. The first reply is checked, and every other must have the same bytes. */
export function repeated(request) {
  let first;
  function check(reply) {
    if (!first) request.check(first = reply);
    assert.ok(reply.equals(first), "The bytes differ from the first reply's");
  }
  return () => ({ ...request, check });
}

/** A call of a JSON API, which may have its own wrapping for arguments and for the view. */
export function apiCall({ wrap = (args) => args, unwrap = (body) => body } = {}) {
  return (n) => ({
    path: `/api/kit/${TOOL}`,
    body: wrap(argumentsOf(n)),
    check: (reply) => checkView(unwrap(JSON.parse(reply)), n),
  });
}

/** A contender's `call`, for a function in its own process that reads an order. */
export function directCall(read, unwrap = (view) => view) {
  return async (n) => checkView(unwrap(await read(argumentsOf(n))), n);
}
