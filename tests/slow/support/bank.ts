// Accounts in a real database. Nothing in its tables guards against a repeat or a lost update: that is left to the kit.
import { createKit, initKit, type Ledger, type Transaction } from "@afford/chat-kit";
import { z } from "zod";
import type { Sql } from "../../fixtures/sql-invoices.ts";

export interface Ctx {
  sql: Sql;
}

/** The points of a write, in order. */
export const POINTS = ["before execute", "inside execute", "before the commit", "after the commit"] as const;
export type Point = typeof POINTS[number];

export interface BankOptions {
  sql: Sql;
  ledger?: Ledger;
  transaction: Transaction<Ctx>;
  /** Runs at each point of a write. Inside `execute`, the rows have been written and it is given the context. */
  at?(point: Point, context?): unknown;
  /** Without it, the kit has no `settle`. */
  settle?(outcome: { success: boolean; applied: boolean }): void;
  onError?(error: unknown): void;
}

export const OPENING_BALANCE = 1000;

/** Makes the accounts a0, a1 and so on. */
export async function openAccounts(sql: Sql, count: number) {
  await sql("CREATE TABLE accounts (id text PRIMARY KEY, balance integer NOT NULL)");
  await sql("CREATE TABLE entries (memo text NOT NULL, account text NOT NULL, cents integer NOT NULL)");
  const rows = Array.from({ length: count }, (_, index) => `('a${index}', ${OPENING_BALANCE})`);
  await sql(`INSERT INTO accounts VALUES ${rows}`);
}

/** What has been committed: the number of entries, the money that was added, and the ledger's holds. */
export async function books(sql: Sql) {
  const [row] = await sql(`SELECT
    (SELECT count(*) FROM entries) AS entries,
    (SELECT sum(balance - ${OPENING_BALANCE}) FROM accounts) AS added,
    (SELECT count(*) FROM chat_kit_ledger WHERE holder IS NOT NULL) AS holds`);
  return { entries: Number(row.entries), added: Number(row.added), holds: Number(row.holds) };
}

export function bankKit({ sql, ledger, transaction, at = () => {}, settle, onError }: BankOptions) {
  const Amount = z.strictObject({ cents: z.int(), memo: z.string() });

  /** The new balance comes from the one that was loaded, so it is wrong unless the lock has held. */
  async function book({ cents, memo }, { ctx, id, current }) {
    const balance = current.view.balance + cents;
    await ctx.sql("UPDATE accounts SET balance = ? WHERE id = ?", balance, id);
    await ctx.sql("INSERT INTO entries VALUES (?, ?, ?)", memo, id, cents);
    return { state: "open" as const, view: { balance } };
  }

  const account = initKit<Ctx, string>().defineResource({
    name: "account",
    states: ["open"],
    view: z.object({ balance: z.int() }),
    async load(id, { ctx }) {
      const [row] = await ctx.sql("SELECT balance FROM accounts WHERE id = ?", id);
      return row ? { state: "open", view: { balance: Number(row.balance) } } : null;
    },
    transitions: {
      deposit: {
        from: "open",
        title: "Deposit",
        input: Amount,
        bulk: true,
        async execute(input, context) {
          const booked = await book(input, context);
          await at("inside execute", { ...context, result: booked });
          return booked;
        },
      },
      receive: {
        from: "open",
        title: "Receive",
        input: Amount,
        internal: true,
        guard: ({ cents }) => cents > 0 || { reason: "A transfer can't take money" },
        execute: book,
      },
      transfer: {
        from: "open",
        title: "Transfer",
        input: Amount.extend({ to: z.string() }),
        locks: ({ to }) => [{ resource: "account", id: to }],
        async execute({ to, cents, memo }, context) {
          const booked = await book({ cents: -cents, memo }, context);
          await context.call("account_receive", { id: to, cents, memo });
          await at("inside execute", { ...context, result: booked });
          return booked;
        },
      },
    },
  });

  const watched: Transaction<Ctx> = async (run, call) => {
    await at("before execute");
    await transaction(async (inside) => {
      await run(inside);
      await at("before the commit");
    }, call);
    await at("after the commit");
  };
  watched.outside = transaction.outside;

  return createKit({
    resources: [account],
    ctx: { sql },
    principal: () => "teller",
    ledger,
    transaction: watched,
    entitlement: settle && { assert: () => ({ ok: true }), settle: (_, outcome) => settle(outcome) },
    onError,
  });
}
