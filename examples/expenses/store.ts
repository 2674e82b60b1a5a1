import type { DatabaseSync } from "node:sqlite";
import { ChatKitError } from "@afford/chat-kit";
import { type User, USERS } from "./users.ts";

export const STATES = ["draft", "submitted", "approved", "rejected", "paid"] as const;
type State = typeof STATES[number];

interface Claim {
  title: string;
  cents: number;
  category: "travel" | "meal" | "equipment";
}

export interface StoredExpense<S extends State = State> {
  id: string;
  state: S;
  version: number;
  view: Claim & { owner: string; note?: string; receipt?: string; created_at: Date };
}

type Row = Claim & {
  id: number;
  state: State;
  version: number;
  owner: string;
  note: string | null;
  at: number;
};

interface Receipt {
  name: string;
  mimeType: string;
  data: Uint8Array;
}

interface Filters {
  state?: State;
  category?: Claim["category"];
}

/** An expense as the kit loaded it. */
interface Loaded<S extends State = State> {
  state: S;
  version?: string | number;
}

const PAGE_SIZE = 5;
const VISIBLE = "state != 'deleted' AND (? OR owner = ?)";
const MATCHING = `${VISIBLE} AND state = coalesce(?, state) AND category = coalesce(?, category)`;

/** Users and expenses in SQLite. Expenses' ids are `e1`, `e2` and so on. */
export class Store {
  readonly #db: DatabaseSync;

  constructor(db: DatabaseSync) {
    this.#db = db;
    db.exec(`CREATE TABLE IF NOT EXISTS expenses (
      id INTEGER PRIMARY KEY, state TEXT NOT NULL, version INTEGER NOT NULL DEFAULT 1, owner TEXT NOT NULL,
      title TEXT NOT NULL, cents INTEGER NOT NULL, category TEXT NOT NULL, note TEXT, at INTEGER NOT NULL)`);
    db.exec(`CREATE TABLE IF NOT EXISTS receipts (
      expense INTEGER PRIMARY KEY, name TEXT NOT NULL, mimeType TEXT NOT NULL, data BLOB NOT NULL)`);
    db.exec("CREATE TABLE IF NOT EXISTS users (id TEXT PRIMARY KEY, manages INTEGER NOT NULL)");
    const addUser = db.prepare("INSERT OR IGNORE INTO users (id, manages) VALUES (?, ?)");
    for (const { id, manages } of USERS) addUser.run(id, Number(manages));
  }

  findUser(id: string): User | undefined {
    const row = this.#db.prepare("SELECT manages FROM users WHERE id = ?").get(id);
    return row && { id, manages: row.manages === 1 };
  }

  /** An expense, if this user may see it. */
  find(user: User, id: string): StoredExpense | undefined {
    const sql = `SELECT * FROM expenses WHERE id = ? AND ${VISIBLE}`;
    return this.#query(sql, numberOf(id), Number(user.manages), user.id)[0];
  }

  /** The expenses that this user may see, newest first, from before the cursor. */
  page(
    user: User,
    { cursor, ...filters }: Filters & { cursor?: string },
  ): { items: StoredExpense[]; next_cursor: string | null } {
    const found = this.#query(
      `SELECT * FROM expenses WHERE ${MATCHING} AND id < ? ORDER BY id DESC LIMIT ${PAGE_SIZE + 1}`,
      ...matchingValues(user, filters),
      Number(cursor ?? Number.MAX_SAFE_INTEGER),
    );
    const items = found.slice(0, PAGE_SIZE);
    return { items, next_cursor: found.length > PAGE_SIZE ? String(numberOf(items.at(-1)!.id)) : null };
  }

  /** How many expenses match, over all pages. */
  count(user: User, filters: Filters): number {
    const sql = `SELECT count(*) AS total FROM expenses WHERE ${MATCHING}`;
    return Number(this.#db.prepare(sql).get(...matchingValues(user, filters))!.total);
  }

  add(owner: string, { title, cents, category }: Claim, state: State = "draft"): StoredExpense {
    const sql = "INSERT INTO expenses (state, owner, title, cents, category, at) VALUES (?, ?, ?, ?, ?, ?)";
    return this.#query(`${sql} RETURNING *`, state, owner, title, cents, category, Date.now())[0];
  }

  setState<S extends State>(id: string, from: Loaded, state: S, note?: string): StoredExpense<S> {
    return { ...this.#update(id, from, "state = ?, note = coalesce(?, note)", state, note), state };
  }

  edit<S extends State>(
    id: string,
    from: Loaded<S>,
    { title, cents, category }: Partial<Claim>,
  ): StoredExpense<S> {
    const changes =
      "title = coalesce(?, title), cents = coalesce(?, cents), category = coalesce(?, category)";
    return { ...this.#update(id, from, changes, title, cents, category), state: from.state };
  }

  attach<S extends State>(id: string, from: Loaded<S>, { name, mimeType, data }: Receipt): StoredExpense<S> {
    this.#db.prepare("INSERT OR REPLACE INTO receipts VALUES (?, ?, ?, ?)").run(
      numberOf(id),
      name,
      mimeType,
      data,
    );
    return this.edit(id, from, {});
  }

  receiptOf(id: string): Receipt | undefined {
    const sql = "SELECT name, mimeType, data FROM receipts WHERE expense = ?";
    return this.#db.prepare(sql).get(numberOf(id)) as Receipt | undefined;
  }

  /**
   * Hides an expense permanently. Its row stays, because SQLite would otherwise give its id to the next
   * expense.
   */
  remove<S extends State>(id: string, from: Loaded<S>): StoredExpense<S> {
    return { ...this.#update(id, from, "state = 'deleted'"), state: from.state };
  }

  /** Also compares the version, because the kit's lock does not stop writers that bypass the kit. */
  #update(
    id: string,
    from: Loaded,
    changes: string,
    ...values: (string | number | undefined)[]
  ): StoredExpense {
    const [saved] = this.#query(
      `UPDATE expenses SET ${changes}, version = version + 1 WHERE id = ? AND version = ? RETURNING *`,
      ...[...values.map((value) => value ?? null), numberOf(id), from.version!],
    );
    if (!saved) throw new ChatKitError("CONFLICT", "The expense changed meanwhile. Read it again.");
    return saved;
  }

  #query(sql: string, ...values: (string | number | null)[]): StoredExpense[] {
    const rows = this.#db.prepare(sql).all(...values) as unknown as Row[];
    const receiptName = this.#db.prepare("SELECT name FROM receipts WHERE expense = ?");
    return rows.map(({ id, state, version, note, at, ...fields }) => ({
      id: `e${id}`,
      state,
      version,
      view: {
        ...fields,
        note: note ?? undefined,
        receipt: receiptName.get(id)?.name as string | undefined,
        created_at: new Date(at),
      },
    }));
  }
}

function matchingValues(user: User, { state, category }: Filters): (string | number | null)[] {
  return [Number(user.manages), user.id, state ?? null, category ?? null];
}

function numberOf(id: string): number {
  return Number(/^e(\d{1,15})$/i.exec(id)?.[1] ?? 0);
}
