// Counters in a database that processes share, with a subscriber.
import { createKit, initKit, type KitOptions, type Subscriber } from "@afford/chat-kit";
import { z } from "zod";
import type { Ctx } from "../../fixtures/sql-orders.ts";

export const COUNTERS_TABLE = "CREATE TABLE counters (id text PRIMARY KEY, total integer)";

async function one(ctx: Ctx, query: string, id: string) {
  const [view] = await ctx.sql(query, id);
  return view && { id, state: "open", view };
}

export function counterKit(ctx: Ctx, options: Partial<KitOptions<Ctx>>, feed: Subscriber) {
  const add = {
    from: "open",
    title: "Add",
    input: z.object({ fails: z.boolean().optional() }),
    async execute({ fails }, { ctx, id }) {
      const record = await one(ctx, "UPDATE counters SET total = total + 1 WHERE id = ? RETURNING total", id);
      if (fails) throw new Error("The write is rolled back");
      return record;
    },
  };
  const counter = initKit<Ctx, string>().defineResource({
    name: "counter",
    states: ["open"],
    view: z.object({ total: z.int() }),
    load: (id, { ctx }) => one(ctx, "SELECT total FROM counters WHERE id = ?", id),
    create: {
      title: "Start",
      input: z.object({ id: z.string() }),
      execute: ({ id }, { ctx }) => one(ctx, "INSERT INTO counters VALUES (?, 0) RETURNING total", id),
    },
    transitions: { add },
  });
  return createKit({
    resources: [counter],
    ctx,
    principal: () => "operator",
    operator: () => true,
    subscribers: { feed },
    ...options,
  });
}
