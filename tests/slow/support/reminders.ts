// Reminders that are sent at their time, in a database that processes share.
import { createKit, initKit, type KitOptions } from "@afford/chat-kit";
import { z } from "zod";
import type { Ctx } from "../../fixtures/sql-orders.ts";

export const REMINDERS_TABLE = "CREATE TABLE reminders (id text PRIMARY KEY, state text, at text)";

async function load(id: string, { ctx }) {
  const [row] = await ctx.sql("SELECT state, at FROM reminders WHERE id = ?", id);
  return row && { id, state: row.state, view: { at: Number(row.at) } };
}

const moveTo = (state: string, move: string) => async (_, context) => {
  const { ctx, id, effectKey } = context;
  await ctx.during?.({ move, id, effectKey });
  await ctx.sql("UPDATE reminders SET state = ? WHERE id = ?", state, id);
  return await load(id, context);
};

/** `archives` makes it the product's next version, which has one more timed transition. */
export function reminderKit(
  ctx: Ctx,
  options: Partial<KitOptions<Ctx>>,
  { archives = false, delayMs = 0 } = {},
) {
  const archive = {
    from: "sent",
    to: "archived",
    title: "Archive",
    due: "now",
    execute: moveTo("archived", "archive"),
  };
  const reminder = initKit<Ctx, string>().defineResource({
    name: "reminder",
    states: ["set", "sent", ...archives ? ["archived"] : []],
    view: z.object({ at: z.number() }),
    load,
    history: true,
    working: { states: ["set"] },
    create: {
      title: "Set",
      input: z.object({ id: z.string(), at: z.number() }),
      async execute({ id, at }, { ctx }) {
        await ctx.sql("INSERT INTO reminders VALUES (?, 'set', ?)", id, String(at));
        return { id, state: "set", view: { at } };
      },
    },
    transitions: {
      move: {
        from: "set",
        title: "Move",
        input: z.object({ at: z.number() }),
        async execute({ at }, { ctx, id }) {
          await ctx.sql("UPDATE reminders SET at = ? WHERE id = ?", String(at), id);
          return { id, state: "set", view: { at } };
        },
      },
      send: {
        from: "set",
        to: "sent",
        title: "Send",
        due: ({ view }) => view.at,
        retry: { attempts: 2, delayMs },
        execute: moveTo("sent", "send"),
      },
      ...archives && { archive },
    },
  });
  return createKit({
    resources: [reminder],
    ctx,
    principal: () => "operator",
    system: () => "system",
    operator: () => true,
    ...options,
  });
}
