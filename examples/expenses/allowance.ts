import type { DatabaseSync } from "node:sqlite";
import type { Entitlement } from "@afford/chat-kit";
import { dollars } from "./dollars.ts";
import type { Store } from "./store.ts";
import type { User } from "./users.ts";

const MONTHLY_CENTS = 100_000;

/**
 * Each user may submit $1,000 a month, and a rejected expense does not count. `assert` reserves the amount,
 * so that parallel submissions can't overspend.
 */
export function monthlyAllowance(db: DatabaseSync): Entitlement<{ store: Store }, User> {
  db.exec(`CREATE TABLE IF NOT EXISTS spending (call TEXT PRIMARY KEY, user TEXT, month TEXT, cents INTEGER);
    CREATE TABLE IF NOT EXISTS spent_on (call TEXT PRIMARY KEY, expense TEXT)`);
  const month = "strftime('%Y-%m', 'now')";
  // The expense "e5" is the row with id 5.
  const rejected =
    "SELECT call FROM spent_on JOIN expenses ON id = substr(expense, 2) WHERE state = 'rejected'";
  const left = `(SELECT ${MONTHLY_CENTS} - total(cents) FROM spending
    WHERE user = $user AND month = ${month} AND call NOT IN (${rejected}))`;
  const reserve = db.prepare(
    `INSERT INTO spending SELECT $call, $user, ${month}, $cents WHERE $cents <= ${left}`,
  );
  const remaining = db.prepare(`SELECT ${left} AS cents`);

  return {
    assert({ callId, capability, id, ctx, principal }) {
      if (capability !== "expense_submit") return { ok: true };
      const { cents } = ctx.store.find(principal, id!)!.view;
      const reserved = reserve.run({ $call: callId, $user: principal.id, $cents: cents }).changes;
      const leftCents = Number(remaining.get({ $user: principal.id })!.cents);
      const view = { allowance_left_cents: leftCents };
      if (!reserved) {
        const reason = `This is more than is left of your monthly allowance: ${dollars(leftCents)}`;
        return { ok: false, reason, details: view };
      }
      db.prepare("INSERT INTO spent_on VALUES (?, ?)").run(callId, id!);
      return { ok: true, view };
    },
    settle({ callId, capability }, { applied }) {
      if (capability === "expense_submit" && !applied) {
        db.prepare("DELETE FROM spending WHERE call = ?").run(callId);
        db.prepare("DELETE FROM spent_on WHERE call = ?").run(callId);
      }
    },
  };
}
