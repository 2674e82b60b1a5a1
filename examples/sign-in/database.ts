import { randomBytes } from "node:crypto";
import { closeSync, openSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";

/** Opens the file that holds the accounts, keys, grants and notes. Several processes can share it. */
export function openDatabase(file: string): DatabaseSync {
  closeSync(openSync(file, "a", 0o600)); // SQLite would let every user of the machine read a new file
  const database = new DatabaseSync(file);
  database.exec("PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL");
  return database;
}

/** A random secret that is made at the first start, and is the same for every instance after that. */
export function storedSecret(database: DatabaseSync): string {
  database.exec("CREATE TABLE IF NOT EXISTS secret (id INTEGER PRIMARY KEY, value TEXT NOT NULL)");
  database.prepare("INSERT OR IGNORE INTO secret VALUES (1, ?)").run(randomBytes(32).toString("base64url"));
  return String(database.prepare("SELECT value FROM secret").get()!.value);
}
