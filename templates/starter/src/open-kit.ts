import { DatabaseSync } from "node:sqlite";
import { createKit } from "@afford/chat-kit";
import { sqliteStores } from "@afford/chat-kit/sql";
import { invoice } from "./invoice.ts";
import { demoSignIn } from "./sign-in.ts";
import { createStore } from "./store.ts";

/** Creates the kit on a SQLite file, or on ":memory:" for a test. */
export async function openKit(file: string) {
  const db = new DatabaseSync(file);
  // These let the server and the workbench use the file at the same time.
  db.exec("PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL");

  return createKit({
    resources: [invoice],
    ctx: { store: createStore(db) },
    principal: demoSignIn,
    // Keeps the locks, idempotency keys, history and timers in this database, and runs each write in a transaction.
    ...await sqliteStores(db),
  });
}
