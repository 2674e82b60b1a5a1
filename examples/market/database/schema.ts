// The tables as Drizzle sees them. `tables.sql` creates them.
import { bigint, integer, jsonb, pgTable, text, timestamp } from "drizzle-orm/pg-core";

const amount = () => bigint({ mode: "number" }).notNull();

/** The columns that every record has. An id is unique within a shop. */
const record = <const State extends string>(...states: [State, ...State[]]) => ({
  shop: text().notNull(),
  id: text().notNull(),
  position: bigint({ mode: "number" }).generatedAlwaysAsIdentity(),
  state: text({ enum: states }).notNull(),
  version: integer().notNull().default(1),
  created_at: timestamp({ withTimezone: true }).notNull().defaultNow(),
});

export const customerTable = pgTable("customers", {
  ...record("active"),
  name: text().notNull(),
  email: text().notNull(),
});

export const productTable = pgTable("products", {
  ...record("on_sale"),
  name: text().notNull(),
  price: amount(),
  currency: text().notNull(),
  stock: amount(),
});

export const orderTable = pgTable("orders", {
  ...record("pending", "paid", "shipped", "cancelled", "expired"),
  customer_id: text().notNull(),
  lines: jsonb().$type<{ product_id: string; name: string; quantity: number; price: number }[]>().notNull(),
  total: amount(),
  refunded: amount().default(0),
  currency: text().notNull(),
  pay_by: timestamp({ withTimezone: true }).notNull(),
});

export const paymentTable = pgTable("payments", {
  ...record("pending", "failed", "captured", "in_review", "refunding", "refunded"),
  order_id: text().notNull(),
  amount: amount(),
  refunded: amount().default(0),
  currency: text().notNull(),
  request: jsonb().$type<{ cents: number; by: string }>(),
});

export const reportTable = pgTable("reports", {
  ...record("running", "done", "cancelled", "failed"),
  month: text().notNull(),
  days: integer().notNull(),
  days_done: integer().notNull().default(0),
  paid_orders: amount().default(0),
  paid: amount().default(0),
  refunded: amount().default(0),
  currency: text().notNull(),
});
