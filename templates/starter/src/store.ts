// Your own table and queries. The kit asks only for records of the shape { id, state, version, view }.
import type { DatabaseSync } from "node:sqlite";

export const STATES = ["open", "approved", "paid"] as const;
const PAGE_SIZE = 20;

type State = (typeof STATES)[number];
type Details = { payee: string; cents: number };
type Row = Details & { id: number; state: State; version: number };

export type Store = ReturnType<typeof createStore>;

export function createStore(db: DatabaseSync) {
  db.exec(`CREATE TABLE IF NOT EXISTS invoices (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    state   TEXT NOT NULL DEFAULT 'open',
    version INTEGER NOT NULL DEFAULT 1,
    payee   TEXT NOT NULL,
    cents   INTEGER NOT NULL
  )`);

  function query(sql: string, ...values: (string | number)[]) {
    const rows = db.prepare(sql).all(...values) as Row[];
    return rows.map(({ id, state, version, ...view }) => ({ id: String(id), state, version, view }));
  }

  return {
    find(id: string) {
      // SQLite also finds invoice 1 by "01". The kit locks by id, so an invoice must have only one.
      return query("SELECT * FROM invoices WHERE id = ?", id).find((found) => found.id === id);
    },

    page(cursor?: string) {
      const before = Number(cursor ?? Infinity);
      const found = query(
        "SELECT * FROM invoices WHERE id < ? ORDER BY id DESC LIMIT ?",
        before,
        PAGE_SIZE + 1,
      );
      const items = found.slice(0, PAGE_SIZE);
      return { items, next_cursor: found.length > PAGE_SIZE ? items[PAGE_SIZE - 1].id : null };
    },

    add({ payee, cents }: Details) {
      return query("INSERT INTO invoices (payee, cents) VALUES (?, ?) RETURNING *", payee, cents)[0];
    },

    setState<To extends State>(id: string, state: To) {
      const sql = "UPDATE invoices SET state = ?, version = version + 1 WHERE id = ? RETURNING *";
      return { ...query(sql, state, id)[0], state };
    },
  };
}
