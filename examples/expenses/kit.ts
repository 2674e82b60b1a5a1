import { DatabaseSync } from "node:sqlite";
import { ChatKitError, createKit, type KitOptions, type Ledger, memoryHistory } from "@afford/chat-kit";
import { sqliteStores } from "@afford/chat-kit/sql";
import { monthlyAllowance } from "./allowance.ts";
import { Bank } from "./bank.ts";
import { type Ctx, expense } from "./expense.ts";
import { expenseExport } from "./export.ts";
import { Store } from "./store.ts";
import type { User } from "./users.ts";

export const SERVER = { name: "expenses", version: "1.0.0" };

type Stores = Pick<KitOptions<Ctx, User>, "ledger" | "transaction" | "history">;

/** The expenses product. Without a database, it has sample data in memory. */
export function createExpensesKit(
  db: DatabaseSync = sampleDatabase(),
  stores: Stores = {},
  bank: Ctx["bank"] = new Bank(db),
) {
  const store = new Store(db);
  return createKit({
    resources: [expense],
    capabilities: [expenseExport],
    ctx: { store, bank },
    principal: (auth) => signIn(store, auth?.token),
    entitlement: monthlyAllowance(db),
    ...stores,
  });
}

/**
 * The expenses product. If a SQLite file is named, it holds the data, the history, the locks and the idempotency
 * keys. A `ledger` takes over the last two.
 */
export async function openExpensesKit({ file, ledger }: { file?: string; ledger?: Ledger }) {
  if (!file) return createExpensesKit(sampleDatabase(), ledger && { ledger, history: memoryHistory() });
  const db = new DatabaseSync(file);
  db.exec("PRAGMA busy_timeout = 5000");
  return createExpensesKit(db, { ...await sqliteStores(db), ...ledger && { ledger } });
}

function signIn(store: Store, token: string | undefined): User | undefined {
  try {
    return token ? store.findUser(token) : undefined;
  } catch (cause) {
    // Any other error would return 401, which makes chat apps ask the person to sign in again.
    throw new ChatKitError("UNAVAILABLE", "Cannot look up users. Try again shortly.", { cause });
  }
}

/** A few expenses, in memory. */
export function sampleDatabase(): DatabaseSync {
  const db = new DatabaseSync(":memory:");
  const store = new Store(db);
  store.add("designer", { title: "Drawing tablet", cents: 24900, category: "equipment" }, "paid");
  store.add("engineer", { title: "Minibar", cents: 3800, category: "meal" }, "rejected");
  store.add("manager", { title: "Team dinner", cents: 31240, category: "meal" }, "submitted");
  store.add("engineer", { title: "Conference hotel", cents: 42000, category: "travel" }, "approved");
  store.add("designer", { title: "Train to the workshop", cents: 8650, category: "travel" }, "submitted");
  store.add("engineer", { title: "Keyboard", cents: 12900, category: "equipment" });
  store.add("manager", { title: "Taxi from the airport", cents: 4520, category: "travel" });
  return db;
}
