import { Buffer } from "node:buffer";
import { createHmac, timingSafeEqual } from "node:crypto";
import { actingAs, ChatKitError } from "@afford/chat-kit";
import { STATUS_BY_CODE } from "@afford/chat-kit/http";
// @ts-types="@types/express"
import express, { type RequestHandler } from "express";
import { z } from "zod";
import { Id } from "./domain/values.ts";
import type { Market } from "./kit.ts";
import { providerOf, type Shop, SHOPS } from "./users.ts";

const CAPABILITIES = { "payment.captured": "payment_capture", "payment.failed": "payment_fail" } as const;

const Event = z.object({
  id: Id,
  type: z.enum(["payment.captured", "payment.failed"]),
  shop: z.enum(Object.keys(SHOPS) as Shop[]),
  payment_id: Id,
});

/** Handles the provider's events. `x-signature` is the body's HMAC-SHA256, in hex. */
export function webhook(market: Market, secret: string): RequestHandler[] {
  return [express.raw({ type: () => true }), async (request, response) => {
    const body = request.body ?? Buffer.alloc(0);
    if (!isSigned(body, request.get("x-signature"), secret)) {
      return void response.status(401).json({ error: "The signature does not match the body" });
    }
    const event = parseEvent(body);
    if (!event) return void response.status(400).json({ error: "The body is not a payment event" });

    try {
      // The provider may deliver an event several times, so its id is the idempotency key.
      const { state } = await actingAs(market, providerOf(event.shop))
        .call(CAPABILITIES[event.type], { id: event.payment_id }, { idempotencyKey: event.id });
      response.json({ state });
    } catch (error) {
      if (!ChatKitError.is(error)) throw error;
      // The payment is already in a later state, as when a failure arrives after the capture. A retry would
      // not help.
      if (error.code === "ILLEGAL_TRANSITION") response.json({ ignored: error.message });
      else response.status(STATUS_BY_CODE[error.code] ?? 500).json({ error: error.message });
    }
  }];
}

function isSigned(body: Buffer, signature = "", secret: string): boolean {
  const expected = createHmac("sha256", secret).update(body).digest();
  const given = Buffer.from(signature, "hex");
  return given.length === expected.length && timingSafeEqual(given, expected);
}

function parseEvent(body: Buffer): z.infer<typeof Event> | undefined {
  try {
    return Event.parse(JSON.parse(body.toString()));
  } catch {
    return undefined;
  }
}
