// A small product that can be made to give every error code. It needs no database, so it runs everywhere.
import { ChatKitError, createKit, initKit, type KitOptions } from "@afford/chat-kit";
import { z } from "zod";

export type State = "draft" | "sent" | "paid";
export interface Row {
  state: State;
  version: number;
  view: { payee: string; cents: number; due: Date; secret?: string };
}
export interface World {
  rows: Map<string, Row>;
  /** The hooks that have run, in order. */
  log: string[];
  /** Runs inside the `execute` of `pay` and `note`. */
  during?(context: { id: string; signal: AbortSignal; effectKey: string }): unknown;
}
export interface User {
  id: string;
}

export const SECRET = "hunter2";
const { defineResource, defineCapability } = initKit<World, User>();

function save<S extends State>(world: World, id: string, state: S) {
  const row = world.rows.get(id)!;
  world.log.push("execute");
  world.rows.set(id, { ...row, state, version: row.version + 1 });
  return { ...world.rows.get(id)!, state };
}

export const invoice = defineResource({
  name: "invoice",
  states: ["draft", "sent", "paid"],
  view: z.object({ payee: z.string(), cents: z.int(), due: z.date() }),
  async load(id, { ctx, principal }) {
    ctx.log.push("load");
    const row = ctx.rows.get(id.toLowerCase());
    await Promise.resolve();
    return row && principal.id !== "stranger" ? { ...row, id: id.toLowerCase() } : null;
  },
  policy: ({ name }, _, user) => name !== "pay" || user.id !== "clerk" || { reason: "Clerks don't pay" },
  list: {
    title: "Invoices",
    input: z.object({ cursor: z.string().optional(), limit: z.int().default(2) }),
    execute({ cursor, limit }, { ctx }) {
      const [start, all] = [Number(cursor ?? 0), [...ctx.rows].map(([id, row]) => ({ id, ...row }))];
      const end = start + limit;
      return { items: all.slice(start, end), next_cursor: end < all.length ? String(end) : null };
    },
  },
  create: {
    title: "New invoice",
    input: z.object({ payee: z.string(), cents: z.int().positive() }),
    idempotencyKey: "optional",
    when: (user) => user.id !== "clerk",
    execute(input, { ctx }) {
      const id = `i${ctx.rows.size + 1}`;
      ctx.rows.set(id, { state: "draft", version: 0, view: { ...input, due: new Date(0), secret: SECRET } });
      return { id, ...save(ctx, id, "draft") };
    },
  },
  transitions: {
    send: {
      from: "draft",
      to: "sent",
      title: "Send",
      intent: "primary",
      when: ({ view }) => view.cents > 1,
      execute: (_, { ctx, id }) => save(ctx, id, "sent"),
    },
    note: {
      from: "sent",
      to: "sent",
      title: "Add a note",
      input: z.object({ text: z.string().optional() }),
      async execute(_, context) {
        await context.ctx.during?.(context);
        return save(context.ctx, context.id, "sent");
      },
    },
    pay: {
      from: "sent",
      to: "paid",
      title: "Pay",
      async execute(_, context) {
        await context.ctx.during?.(context);
        return save(context.ctx, context.id, "paid");
      },
    },
    settle: {
      from: "sent",
      to: "paid",
      title: "Settle",
      input: z.object({ memo: z.string().optional() }),
      confirm: (_, { view }) => `Send ${view.cents} to ${view.payee}?`,
      execute: (_, { ctx, id }) => save(ctx, id, "paid"),
    },
  },
  queries: {
    status: {
      title: "Status",
      intent: "poll",
      when: ({ state }) => state === "sent",
      execute: (_, c) => c.current,
    },
  },
});

export const fail = defineCapability({
  name: "fail",
  title: "Fail",
  readOnly: true,
  input: z.object({ code: z.string().optional() }),
  view: z.object({}),
  execute({ code }) {
    if (!code) throw new Error(`The password is ${SECRET}`);
    throw new ChatKitError(code, "As asked", {
      details: { n: 1 },
      kind: "asked",
      context: { a: [1] },
      cause: SECRET,
    });
  },
});

export function newWorld(): World {
  const row = (state: State, cents: number): Row => ({
    state,
    version: 1,
    view: { payee: "Acme", cents, due: new Date("2027-01-31T00:00:00Z"), secret: SECRET },
  });
  return {
    rows: new Map([["i1", row("draft", 100)], ["i2", row("sent", 200)], ["i3", row("draft", 1)]]),
    log: [],
  };
}

/** Any token is a user. "clerk" may not pay or create, "stranger" sees no record, and "broke" has no credit. */
export function invoices(options: Partial<KitOptions<World, User, never, never>> = {}) {
  const world = options.ctx ?? newWorld();
  const errors: { error: unknown; where: { step: string; errorId: string } }[] = [];
  const kit = createKit({
    ctx: world,
    principal: (auth): User | null => auth?.token ? { id: auth.token } : null,
    entitlement: {
      assert({ principal }) {
        world.log.push("assert");
        return principal.id === "broke"
          ? { ok: false, reason: "No credit", details: { left: 0 } }
          : { ok: true };
      },
      settle: (_, { success, applied }) => world.log.push(`settle ${success} ${applied}`),
    },
    onError: (error, where) => errors.push({ error, where }),
    ...options,
    resources: [invoice],
    capabilities: [fail],
  });
  return { kit, world, errors };
}

export const ADA = { token: "ada" };

/** How many times a hook has run. */
export const count = ({ log }: World, entry: string) => log.filter((line) => line.startsWith(entry)).length;

export const names = (answer: { allowed_next_actions?: { capability: string }[] }) =>
  answer.allowed_next_actions?.map(({ capability }) => capability);
