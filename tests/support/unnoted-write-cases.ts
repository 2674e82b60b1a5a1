// A write that commits apart from the ledger can be made, and never noted there. These run on each durable ledger.
import { expect, it } from "#testing";
import { createKit, defineResource } from "@afford/chat-kit";
import { z } from "zod";
import { Bank, billing } from "../fixtures/billing.ts";
import { refusal } from "./promises.ts";
import type { SiteKind } from "./sites.ts";

/** A plan that is charged each month, as in the payments recipe. `to` is that of its `charge`. */
async function plans(kind: SiteKind, to: string[]) {
  const site = await kind.open();
  const { options } = await site.start();
  const bank = new Bank();
  const save = async (ctx, state: string) => (await ctx.rows.put("plan", 1, { state }), { state, view: {} });
  const move = (from: string, to: string) => ({
    from,
    to,
    title: "Move",
    execute: (_, { ctx }) => save(ctx, to),
  });
  const plan = defineResource({
    name: "plan",
    states: ["active", "charging", "charged", "needs_review"],
    view: z.object({}),
    load: async (id, { ctx }) => ({ ...await ctx.rows.get("plan", id), view: {} }),
    transitions: {
      renew: move("active", "charging"),
      charge: {
        from: "charging",
        to,
        title: "Charge",
        transaction: false,
        input: z.object({ mishap: z.enum(["timeout", "death"]).optional() }),
        async execute({ mishap }, { ctx, effectKey }) {
          bank.request(effectKey, "charge", mishap === "timeout" ? mishap : undefined);
          const saved = await save(ctx, "charged");
          // To the ledger, this is the same as a process that dies here.
          if (mishap === "death") throw new Error("Killed");
          return saved;
        },
      },
      book: move("charged", "active"),
      flag: move("charging", "needs_review"),
      try_again: move("needs_review", "charging"),
    },
  });
  const kit = createKit({ resources: [plan], principal: () => "ada", onError() {}, ...options });
  await save(options.ctx, "active");
  const call = (name: string, mishap?: string) => kit.call(`plan_${name}`, { id: "1", mishap });
  return { bank, call };
}

export function unnotedWriteCases(kind: SiteKind) {
  for (const to of [["charged"], ["charged", "needs_review"]]) {
    it(`charges each month, although every charge to ${to.join(" or ")} dies after its write`, async () => {
      const { bank, call } = await plans(kind, to);
      for (const _ of [1, 2, 3]) {
        await call("renew");
        await refusal(call("charge", "death"));
        await call("book");
      }
      expect(bank.effects.size).toBe(3);
    });

    it(`keeps the key of a charge to ${to.join(" or ")} that timed out, through a review`, async () => {
      const { bank, call } = await plans(kind, to);
      await call("renew");
      await refusal(call("charge", "timeout"));
      for (const name of ["flag", "try_again", "charge"]) await call(name);
      expect([bank.keys.length, bank.effects.size]).toEqual([2, 1]);
    });
  }

  if (kind.transaction === "none") return;

  it("charges next month, after a payment whose commit got no reply", async () => {
    const { call, mishaps, bank } = await billing(kind);
    mishaps.push("lost reply");
    await refusal(call("invoice_pay", { id: "1" }));
    await call("invoice_reopen", { id: "1" });
    await call("invoice_pay", { id: "1" });
    expect(bank.effects.size).toBe(2);
  });
}
