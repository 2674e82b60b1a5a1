// A long job. A transition holds its record's lock, so each run adds up a single day, and `cancel` can run
// between two days.
import { z } from "zod";
import { defineResource } from "../context.ts";
import { reports, totalsOfDay } from "../database/stores.ts";
import { SHOPS } from "../users.ts";
import { Cursor, MONEY } from "./values.ts";

/** The sample data adds up at once. This slows a report down, so that there is time to watch and cancel it. */
const MS_PER_DAY = 500;

const Month = z.string().regex(/^20\d\d-(0[1-9]|1[0-2])$/, "must be a month, such as 2026-01");

/** Midnight in UTC, this many days into a month. */
function dayOf(month: string, days: number): Date {
  const day = new Date(`${month}-01`);
  day.setUTCDate(1 + days);
  return day;
}

function daysIn(month: string): number {
  const [year, number] = month.split("-").map(Number);
  return new Date(Date.UTC(year, number, 0)).getUTCDate();
}

export const report = defineResource({
  name: "report",
  description:
    "What was paid and refunded for the orders of one month. Its totals are final once it is done.",
  states: ["running", "done", "cancelled", "failed"],
  view: z.object({
    month: z.string(),
    days_done: z.int(),
    days: z.int(),
    paid_orders: z.int(),
    paid: z.int(),
    refunded: z.int(),
    currency: z.string(),
    created_at: z.date(),
  }),
  heading: "month",
  columns: ["paid_orders", "paid", "refunded"],
  fields: { paid: MONEY, refunded: MONEY },
  load: reports.load,
  idScope: (user) => user.shop,
  history: true,
  working: { states: ["running"], cancel: "cancel" },

  list: {
    title: "Reports",
    description: "List the shop's monthly reports, newest first.",
    input: z.object({ cursor: Cursor }),
    execute: (filter, context) => reports.page(context, filter),
  },
  create: {
    title: "Monthly report",
    description: "Start a report on the orders that were placed in one month. It runs in the background.",
    input: z.strictObject({ month: Month.describe("The month in UTC, such as 2026-01") }),
    idempotencyKey: "optional",
    execute({ month }, context) {
      const { currency } = SHOPS[context.principal.shop];
      return reports.insert(context, { state: "running", month, days: daysIn(month), currency });
    },
  },
  queries: {
    export: {
      title: "Export",
      description: "The totals of a report that is done, as a CSV file.",
      when: ({ state }) => state === "done",
      execute(_, { current: { view } }) {
        const amounts = [view.paid, view.refunded].map((cents) => (cents / 100).toFixed(2));
        const row = [view.month, view.paid_orders, ...amounts, view.currency];
        const data = `month,paid_orders,paid,refunded,currency\r\n${row.join(",")}\r\n`;
        return { view, attachments: [{ data, mimeType: "text/csv", name: `report-${view.month}.csv` }] };
      },
    },
  },
  transitions: {
    add_day: {
      from: "running",
      to: ["running", "done"],
      title: "Add a day",
      internal: true,
      // With `() => 0`, a time in the past, each day would follow the previous one at once.
      due: ({ view }) => view.created_at.getTime() + view.days_done * MS_PER_DAY,
      retry: { otherwise: "give_up" },
      summary: (_, { view }) => `Day ${view.days_done + 1} of ${view.days}`,
      async execute(_, context) {
        const { view } = context.current;
        const day = await totalsOfDay(context, dayOf(view.month, view.days_done));
        return reports.update(context, {
          state: view.days_done + 1 < view.days ? "running" : "done",
          days_done: view.days_done + 1,
          paid_orders: view.paid_orders + day.paid_orders,
          paid: view.paid + day.paid,
          refunded: view.refunded + day.refunded,
        });
      },
    },
    cancel: {
      from: "running",
      to: "cancelled",
      title: "Cancel report",
      description: "Stop a report that is still running.",
      execute: (_, context) => reports.update(context, { state: "cancelled" }),
    },
    give_up: {
      from: "running",
      to: "failed",
      title: "Give up",
      internal: true,
      execute: (_, context) => reports.update(context, { state: "failed" }),
    },
  },
});
