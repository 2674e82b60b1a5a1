// The values that several resources share.
import { z } from "zod";

export const Id = z.string().regex(/^[\w-]{1,40}$/, "must be an id");
export const Cursor = z.string().regex(/^\d{1,15}$/, "must be the next_cursor of a page").optional();
// PostgreSQL can't store a NUL in text.
export const Name = z.string().trim().min(1).max(200).refine(
  (text) => !text.includes("\0"),
  "must not contain a NUL character",
);
export const Cents = z.int().min(1).max(1_000_000_00).describe("An amount in cents");
export const Quantity = z.int().min(1).max(10_000).describe("How many units");

/** The hint for an amount in the cents of its record's currency. */
export const MONEY = { as: "money", currency: { field: "currency" }, minor: true } as const;

export const formatMoney = (cents: number, currency: string): string =>
  (cents / 100).toLocaleString("en", { style: "currency", currency });
