import type { DatabaseSync } from "node:sqlite";
import type { Entitlement } from "@afford/chat-kit";
import type { Store } from "./store.ts";
import type { User } from "./users.ts";

const MONTHLY_CENTS = 100_000;

/** Each user may submit $1,000 a month. `assert` reserves, so that parallel submissions can't overspend. */
export function monthlyAllowance(db: DatabaseSync): Entitlement<{ store: Store }, User> {
  db.exec(
    "CREATE TABLE IF NOT EXISTS spending (call TEXT PRIMARY KEY, user TEXT, month TEXT, cents INTEGER)",
  );
  const month = "strftime('%Y-%m', 'now')";
  const left =
    `(SELECT ${MONTHLY_CENTS} - total(cents) FROM spending WHERE user = $user AND month = ${month})`;
  const reserve = db.prepare(
    `INSERT INTO spending SELECT $call, $user, ${month}, $cents WHERE $cents <= ${left}`,
  );
  const remaining = db.prepare(`SELECT ${left} AS cents`);

  return {
    assert({ callId, capability, id, ctx, principal }) {
      if (capability !== "expense_submit") return { ok: true };
      const { cents } = ctx.store.find(principal, id!)!.view;
      const reserved = reserve.run({ $call: callId, $user: principal.id, $cents: cents }).changes;
      const view = { allowance_left_cents: remaining.get({ $user: principal.id })!.cents };
      if (reserved) return { ok: true, view };
      return { ok: false, reason: "This is more than is left of your monthly allowance", details: view };
    },
    settle({ callId, capability }, { applied }) {
      if (capability === "expense_submit" && !applied) {
        db.prepare("DELETE FROM spending WHERE call = ?").run(callId);
      }
    },
  };
}
