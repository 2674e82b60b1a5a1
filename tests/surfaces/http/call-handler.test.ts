import { describe, expect, it } from "#testing";
import { createHttpHandler, wantsWrap } from "@afford/chat-kit/http";
import { ADA, invoices } from "../../fixtures/invoices.ts";

describe("the handler for any framework", () => {
  const handle = createHttpHandler(invoices().kit);

  it("gives each code its status, and never wraps an error", async () => {
    const statuses = {
      INVALID_INPUT: 400,
      UNAUTHENTICATED: 401,
      ENTITLEMENT: 402,
      FORBIDDEN: 403,
      NOT_FOUND: 404,
      ILLEGAL_TRANSITION: 409,
      CONFLICT: 409,
      CONFIRMATION_REQUIRED: 428,
      RATE_LIMITED: 429,
      INTERNAL: 500,
      UNAVAILABLE: 503,
      FROM_A_LATER_RELEASE: 500,
    };
    for (const [code, status] of Object.entries(statuses)) {
      expect(await handle({ capability: "fail", args: { code }, auth: ADA, wrap: true })).toMatchObject({
        status,
        body: { error: { code } },
      });
    }
  });

  it("wraps a success with its text only when asked", async () => {
    const call = { capability: "invoice_get", args: { id: "i1" }, auth: ADA };
    const [bare, wrapped] = [await handle(call), await handle({ ...call, wrap: true })];
    expect(bare).toMatchObject({
      status: 200,
      body: { id: "i1" },
      text: expect.stringContaining('"id":"i1"'),
    });
    expect(wrapped.body).toMatchObject({ envelope: { id: "i1" }, text: bare.text });
  });

  it("is asked by exactly x-kit-wrap: 1, in any letter case", () => {
    const asking = [new Headers({ "X-Kit-Wrap": "1" }), { "X-KIT-WRAP": "1" }, { "x-kit-wrap": ["1"] }, {
      get: "x",
      "x-kit-wrap": "1",
    }];
    const silent = [new Headers(), {}, { "x-kit-wrap": "true" }, { "x-kit-wrap": ["1", "1"] }];
    expect([asking.map(wantsWrap), silent.map(wantsWrap)]).toEqual([
      Array(4).fill(true),
      Array(4).fill(false),
    ]);
  });
});
