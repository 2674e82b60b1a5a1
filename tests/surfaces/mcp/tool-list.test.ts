import { createKit, defineCapability } from "@afford/chat-kit";
import { z } from "zod";
import { describe, expect, it } from "#testing";
import { bearer, post, serveKit } from "../../support/servers.ts";

const AWKWARD = 'Zoë\'s "tools":[] $& 💸\u2028';

/** A caller sees the tools that their token names. */
const kit = createKit({
  capabilities: ["a", "b", "c"].map((name) =>
    defineCapability({
      name,
      title: name,
      description: AWKWARD,
      view: z.null(),
      execute: () => ({ data: null }),
    })
  ),
  ctx: {},
  principal: (auth) => auth?.token,
  visible: ({ name }, principal) => principal.includes(name),
});

const MODERN = {
  headers: { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/list" },
  params: {
    _meta: {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": {},
    },
  },
};

describe("tools/list over HTTP", () => {
  for (const [era, { headers, params }] of Object.entries({ legacy: {}, modern: MODERN })) {
    it(`gives each ${era} caller their own tools and id, whoever asked before`, async () => {
      const { mcp, close } = await serveKit(kit);
      try {
        for (const token of ["abc", "b", "x", "ac", "abc"]) {
          const id = `${token} ${AWKWARD}`;
          const request = { jsonrpc: "2.0", id, method: "tools/list", params };
          const reply = await (await post(mcp, request, { ...headers, ...bearer(token) })).json();
          expect(reply.id).toBe(id);
          expect(reply.result.tools.map(({ name, description }) => [name, description]))
            .toEqual([...token.replace("x", "")].map((name) => [name, AWKWARD]));
          expect(reply.result.resultType).toBe(era === "modern" ? "complete" : undefined);
        }
      } finally {
        await close();
      }
    });
  }
});
