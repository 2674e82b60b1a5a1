import { DatabaseSync } from "node:sqlite";
import { ChatKitError, createKit, type HistoryStore, type Ledger } from "@afford/chat-kit";
import { sqliteHistory, sqliteLedger } from "@afford/chat-kit/sql";
import { monthlyAllowance } from "./allowance.ts";
import { Bank } from "./bank.ts";
import { expense } from "./expense.ts";
import { expenseExport } from "./export.ts";
import { Store } from "./store.ts";
import type { User } from "./users.ts";

export const SERVER = { name: "expenses", version: "1.0.0" };

/** The expenses product. Its data is in the named SQLite file, or else in memory and seeded. */
export function createExpensesKit(
  { file, ledger, history }: { file?: string; ledger?: Ledger; history?: HistoryStore } = {},
) {
  const db = openDatabase(file || ":memory:");
  const store = new Store(db);
  if (!file) seed(store);
  return createKit({
    resources: [expense],
    capabilities: [expenseExport],
    ctx: { store, bank: new Bank(db) },
    principal: (auth) => signIn(store, auth?.token),
    entitlement: monthlyAllowance(db),
    ledger,
    history,
  });
}

/** The expenses product, with its history, locks and idempotency keys in its SQLite file if one is named. */
export async function openExpensesKit({ file, ledger }: { file?: string; ledger?: Ledger }) {
  if (!file) return createExpensesKit({ ledger });
  const db = openDatabase(file);
  return createExpensesKit({
    file,
    ledger: ledger ?? await sqliteLedger(db),
    history: await sqliteHistory(db),
  });
}

function openDatabase(file: string): DatabaseSync {
  const db = new DatabaseSync(file);
  db.exec("PRAGMA busy_timeout = 5000");
  return db;
}

function signIn(store: Store, token: string | undefined): User | undefined {
  try {
    return token ? store.findUser(token) : undefined;
  } catch (cause) {
    // Any other error would return 401, which makes chat apps ask the person to sign in again.
    throw new ChatKitError("UNAVAILABLE", "Cannot look up users. Try again shortly.", { cause });
  }
}

function seed(store: Store): void {
  store.add("designer", { title: "Drawing tablet", cents: 24900, category: "equipment" }, "paid");
  store.add("engineer", { title: "Minibar", cents: 3800, category: "meal" }, "rejected");
  store.add("manager", { title: "Team dinner", cents: 31240, category: "meal" }, "submitted");
  store.add("engineer", { title: "Conference hotel", cents: 42000, category: "travel" }, "approved");
  store.add("designer", { title: "Train to the workshop", cents: 8650, category: "travel" }, "submitted");
  store.add("engineer", { title: "Keyboard", cents: 12900, category: "equipment" });
  store.add("manager", { title: "Taxi from the airport", cents: 4520, category: "travel" });
}
