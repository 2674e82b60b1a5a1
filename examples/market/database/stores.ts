// Every query is in this file, and each one is limited to the caller's shop.
import { and, count, desc, eq, gte, lt, notInArray, type SQL, sql, sum } from "drizzle-orm";
import type { Caller } from "../context.ts";
import { customerTable, orderTable, paymentTable, productTable, reportTable } from "./schema.ts";

const PAGE_SIZE = 20;
const DAY_MS = 24 * 60 * 60 * 1000;

type Table =
  | typeof customerTable
  | typeof productTable
  | typeof orderTable
  | typeof paymentTable
  | typeof reportTable;

/** Reads and writes the rows of one table, in the shape of the kit's records. */
function storeOf<T extends Table>(typedTable: T, idPrefix: string) {
  type Row = T["$inferSelect"];
  type Values = Omit<T["$inferInsert"], "shop" | "id"> & { id?: string };
  // Drizzle can't type a query on a generic table, so rows get their type back in `toRecord`.
  const table = typedTable as typeof customerTable;
  const toRecord = <State = Row["state"]>(row: Table["$inferSelect"]) => ({
    id: row.id,
    state: row.state as State,
    version: row.version,
    view: row as Row,
  });
  const inShop = ({ principal }: Caller) => eq(table.shop, principal.shop);

  return {
    async load(id: string, caller: Caller) {
      const [row] = await caller.ctx.db.select().from(table).where(and(inShop(caller), eq(table.id, id)));
      return row ? toRecord(row) : null;
    },

    /** The newest records whose fields equal those of the filter. */
    async page(caller: Caller, { cursor, ...filter }: Partial<Row> & { cursor?: string }) {
      const given = Object.entries(filter).filter(([, value]) => value !== undefined);
      const matches = and(
        inShop(caller),
        ...given.map(([field, value]) => eq(table[field as "id"], String(value))),
      );
      const [{ total }] = await caller.ctx.db.select({ total: count() }).from(table).where(matches);
      const rows = await caller.ctx.db.select().from(table)
        .where(and(matches, cursor ? lt(table.position, Number(cursor)) : undefined))
        .orderBy(desc(table.position)).limit(PAGE_SIZE + 1);
      const next_cursor = rows.length > PAGE_SIZE ? String(rows[PAGE_SIZE - 1].position) : null;
      return { items: rows.slice(0, PAGE_SIZE).map((row) => toRecord(row)), next_cursor, total };
    },

    async insert({ ctx, principal }: Caller, values: Values) {
      const id = `${idPrefix}_${crypto.randomUUID().slice(-12)}`;
      const [row] = await ctx.db.insert(table).values({ id, ...values, shop: principal.shop } as never)
        .returning();
      return toRecord(row);
    },

    /** Changes the record that a transition runs on. */
    async update<Now extends string, State extends Row["state"] = Now & Row["state"]>(
      context: Caller & { id: string; current: { state: Now } },
      changes: Partial<Omit<Values, "state">> & { state?: State },
    ) {
      const [row] = await context.ctx.db.update(table)
        .set({ ...changes as object, version: sql`${table.version} + 1` })
        .where(and(inShop(context), eq(table.id, context.id))).returning();
      return toRecord<NoInfer<State>>(row);
    },
  };
}

export const customers = storeOf(customerTable, "cus");
export const products = storeOf(productTable, "pro");
export const orders = storeOf(orderTable, "ord");
export const payments = storeOf(paymentTable, "pay");
export const reports = storeOf(reportTable, "rep");

/** What a customer has paid and got back, over all of their orders. */
export function totalsOfCustomer(caller: Caller, customerId: string) {
  return totalsOf(caller, eq(orderTable.customer_id, customerId));
}

/** What was paid and refunded for the orders that were placed in the 24 hours from `start`. */
export function totalsOfDay(caller: Caller, start: Date) {
  const end = new Date(start.getTime() + DAY_MS);
  return totalsOf(caller, gte(orderTable.created_at, start), lt(orderTable.created_at, end));
}

async function totalsOf({ ctx, principal }: Caller, ...whichOrders: SQL[]) {
  const [totals] = await ctx.db
    .select({ orders: count(), paid: sum(paymentTable.amount), refunded: sum(paymentTable.refunded) })
    .from(paymentTable)
    .innerJoin(
      orderTable,
      and(eq(orderTable.shop, paymentTable.shop), eq(orderTable.id, paymentTable.order_id)),
    )
    .where(and(
      eq(orderTable.shop, principal.shop),
      ...whichOrders,
      notInArray(paymentTable.state, ["pending", "failed"]),
    ));
  return { paid_orders: totals.orders, paid: Number(totals.paid), refunded: Number(totals.refunded) };
}
