// The expenses example, as `simulate` explores it. The benchmark uses this too.
import assert from "node:assert/strict";
import { sqliteStores } from "@afford/chat-kit/sql";
import { createExpensesKit, sampleDatabase } from "../../examples/expenses/kit.ts";
import { USERS } from "../../examples/expenses/users.ts";

export const SIMULATED_EXPENSES = {
  callers: USERS.map(({ id }) => ({ token: id })),
  async open({ service }) {
    const [bank, db] = [service("bank"), sampleDatabase()];
    const send = (payee, cents, key) => bank.send(key, { payee, cents });
    const kit = createExpensesKit(db, await sqliteStores(db), { send });
    const rows = (sql: string) => db.prepare(sql).all();
    const transfers = (all) => all.map(({ payee, cents }) => `${cents} to ${payee}`).sort();
    // The first seven expenses are samples, of which the first is paid already.
    const invariants = {
      "the books agree with the bank": () =>
        assert.deepEqual(
          transfers(bank.effects.map(({ payload }) => payload)),
          transfers(rows("SELECT owner AS payee, cents FROM expenses WHERE state = 'paid' AND id > 1")),
        ),
      "nobody spends more than their allowance": () =>
        !rows(`SELECT owner FROM expenses WHERE state IN ('submitted', 'approved', 'paid') AND id > 5
          GROUP BY owner HAVING sum(cents) > 100000`).length,
      async "only another person, who manages, approves an expense"() {
        for (
          const { id, owner } of rows("SELECT id, owner FROM expenses WHERE state IN ('approved', 'paid')")
        ) {
          const { entries } =
            (await kit.call("expense_history", { id: `e${id}` }, { token: "director" })).data;
          for (const { caller } of entries.filter(({ capability }) => capability === "expense_approve")) {
            assert.ok(
              caller !== owner && ["manager", "director"].includes(caller),
              `${caller} approved e${id}`,
            );
          }
        }
      },
    };
    return { kit, invariants, close: () => db.close() };
  },
};
