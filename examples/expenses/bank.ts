import type { DatabaseSync } from "node:sqlite";

/** A stand-in for a payments API. Like a real one, it is slow, and makes one transfer for each key. */
export class Bank {
  readonly #db: DatabaseSync;

  constructor(db: DatabaseSync) {
    this.#db = db;
    db.exec("CREATE TABLE IF NOT EXISTS transfers (key TEXT PRIMARY KEY, payee TEXT, cents INTEGER)");
  }

  async send(payee: string, cents: number, idempotencyKey: string): Promise<void> {
    await new Promise((resolve) => setTimeout(resolve, 20));
    this.#db.prepare("INSERT OR IGNORE INTO transfers VALUES (?, ?, ?)").run(idempotencyKey, payee, cents);
  }
}
