import { describe, expect, it } from "#testing";
import { memoryLedger } from "@afford/chat-kit";
import { billing } from "../../fixtures/billing.ts";
import { effectKeyCases, effectKeyProperty } from "../../support/effect-key-cases.ts";
import { refusal } from "../../support/promises.ts";
import { memoryRows, memorySites, type SiteKind } from "../../support/sites.ts";

for (const transaction of ["none", "apart"] as const) {
  describe(`effectKey in memory (transaction: ${transaction})`, () => {
    effectKeyCases(memorySites(transaction));
    effectKeyProperty(memorySites(transaction), { seeds: 10 });
  });
}

describe("effectKey with a memory ledger that a restart empties", () => {
  const TEN = { id: "1", cents: 10 };
  const forgetful = (limits = {}): SiteKind => ({
    transaction: "none",
    open() {
      const ctx = { rows: memoryRows() };
      return Promise.resolve({
        start: () => Promise.resolve({ options: { ctx, ledger: memoryLedger(limits) } }),
      });
    },
  });

  for (const hasVersion of [true, false]) {
    it(`gives out no spent key again, for a record with ${hasVersion ? "a" : "no"} version`, async () => {
      const { call, restart, rows, tally } = await billing(forgetful());
      const { get } = rows();
      if (!hasVersion) rows().get = async (kind, id) => ({ ...await get(kind, id), version: undefined });
      for (const _ of [1, 2, 3]) {
        for (const name of ["invoice_pay", "invoice_reopen"]) await call(name, { id: "1" });
        for (const _ of [1, 2]) await call("account_withdraw", TEN);
        await restart();
      }
      const { booked, paid } = await tally();
      expect([paid.length, paid]).toEqual([9, booked]);
    });
  }

  it("keeps the key of an open attempt on a record that has not changed", async () => {
    const { call, mishaps, restart, bank } = await billing(forgetful());
    await call("account_withdraw", TEN);
    mishaps.push("timeout");
    await refusal(call("account_withdraw", TEN));
    await restart();
    await call("account_withdraw", TEN);
    expect(bank.keys.map((key) => bank.keys.indexOf(key))).toEqual([0, 1, 1]);
  });

  it("ends keys although the ledger is full", async () => {
    const { call, bank } = await billing(forgetful({ maxKeys: 2 }));
    for (const who of ["ada", "bob"]) await call("account_edit", { id: "1", idempotency_key: "a" }, who);
    await refusal(call("account_edit", { id: "1", idempotency_key: "a" }, "eve"));
    for (const cents of [1, 2, 3, 1, 2, 3]) await call("account_withdraw", { id: "1", cents });
    expect(bank.effects.size).toBe(6);
  });
});
