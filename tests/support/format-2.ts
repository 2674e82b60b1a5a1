import { createKit, initKit, type Ledger, type Transaction } from "@afford/chat-kit";
import { z } from "zod";
import { expect } from "#testing";
import { inRepo } from "./processes.ts";
import type { Sql } from "../fixtures/sql-invoices.ts";

export const format2Path = (database: "postgres" | "sqlite") =>
  inRepo(`tests/fixtures/dumps/format-2.${database}.sql`);

interface Ctx {
  bank(key: string, renew: () => void): void;
}

/** The product that wrote the dumps. Every plan is always found to be due, so only the ledger tells its writes apart. */
export function planKit(ledger: Ledger, ctx: Ctx, transaction?: Transaction<Ctx>) {
  const due = { state: "due", view: { memo: "" } } as const;
  const paid = { ...due, state: "paid" } as const;
  const plan = initKit<Ctx, string>().defineResource({
    name: "plan",
    states: ["due", "paid", "removed"],
    view: z.object({ memo: z.string() }),
    idScope: () => "alder",
    load: () => due,
    create: {
      title: "Open",
      input: z.object({ memo: z.string() }),
      execute({ memo }, { ctx, effectKey, renewEffectKey }) {
        ctx.bank(effectKey, renewEffectKey);
        return { id: "new", state: "due", view: { memo } };
      },
    },
    transitions: {
      charge: {
        from: "due",
        to: "paid",
        title: "Charge",
        execute: (_, { ctx, effectKey, renewEffectKey }) => (ctx.bank(effectKey, renewEffectKey), paid),
      },
      top_up: {
        from: "due",
        title: "Top up",
        perCaller: true,
        input: z.object({ cents: z.int() }),
        execute: (_, { ctx, effectKey, renewEffectKey }) => (ctx.bank(effectKey, renewEffectKey), due),
      },
      settle: { from: "due", to: "paid", title: "Settle", execute: () => paid },
      lapse: { from: "paid", to: "due", title: "Lapse", execute: () => due },
      remove: {
        from: "due",
        to: "removed",
        title: "Remove",
        removes: true,
        execute: () => ({ ...due, state: "removed" }),
      },
    },
  });
  return createKit({
    resources: [plan],
    ctx,
    principal: () => "clerk",
    tenant: () => "alder",
    ledger,
    transaction,
    onError() {},
  });
}

export const MEMO = `it's "café" \\ 支払 💸`;

/** The writes that had timed out when the dumps were made, with the key that the bank was sent for each. */
export const OPEN_WRITES: [capability: string, args: object, effectKey: string, idempotencyKey?: string][] = [
  ["plan_charge", { id: "untouched" }, "d00c21f093d9947ce0c7240a31c70c7bf66ef7338fab03b112d7bf3c54c4fcd6"],
  ["plan_charge", { id: "charged" }, "46fc998a1115128df3fb1a4450197b907df94f4b6739f91281d6a3992f35802c"],
  ["plan_charge", { id: "declined" }, "d2a3a6d5610becdc00386d7ba535102a8f6ff9df7bd3ce045ff071756b3a0bed"],
  ["plan_charge", { id: "settled" }, "0ffa7e8151738869043148638a9db473dc6861c5a27ba7e5e7e29ff36015ad64"],
  ["plan_charge", { id: "removed" }, "0e8e343f4161b9926ad1cf5dc92d6544657d05d6ef54a77ba2700faf1dadbc99"],
  [
    "plan_top_up",
    { id: "topped up", cents: 500 },
    "1893ee92fd449326290ba334282be85b2c039cbdf9000a9cb9b14790aee9152b",
  ],
  [
    "plan_create",
    { memo: "" },
    "e1670d0e6a475d862f2b715ae5202cb73c7a012f9c02a22538d8382f2e879852",
    "declined",
  ],
];

/** Checks a restored dump, whose times have been moved so that its answer is live. */
export async function expectFormat2(sql: Sql, open: () => Promise<Ledger>, transaction: Transaction<Ctx>) {
  const counters = () => sql("SELECT name, value FROM chat_kit_counters ORDER BY name");
  const restored = await counters();
  expect(restored).toHaveLength(8);
  const ledger = await open();
  expect(await ledger.readCounters(restored.map(({ name }) => String(name))))
    .toEqual(restored.map(({ value }) => Number(value)));

  // The bank knows the open writes by their keys, so today's kit must send the same ones, in either scope.
  for (const scope of [undefined, transaction]) {
    const sent: string[] = [];
    const kit = planKit(ledger, {
      bank(key) {
        sent.push(key);
        throw new Error("The bank timed out");
      },
    }, scope);
    expect(await kit.call("plan_create", { memo: MEMO }, undefined, { idempotencyKey: "answered" }))
      .toMatchObject({ id: "new", data: { memo: MEMO }, replayed: true });
    for (const [capability, args, , idempotencyKey] of OPEN_WRITES) {
      await expect(kit.call(capability, args, undefined, { idempotencyKey })).rejects.toThrow();
    }
    expect(sent).toEqual(OPEN_WRITES.map(([, , key]) => key));
  }
  expect(await counters()).toEqual(restored);

  const sent: string[] = [];
  const kit = planKit(ledger, { bank: (key) => void sent.push(key) }, transaction);
  await kit.call("plan_charge", { id: "charged" });
  await kit.call("plan_charge", { id: "charged" });
  expect(sent.map((key) => OPEN_WRITES.findIndex((write) => write[2] === key))).toEqual([1, -1]);
}
