// A site is one product's database with the kit's stores in it, so that the same cases can run on every store.
import { memoryHistory, memoryLedger, memoryScheduler } from "@afford/chat-kit";
import type { Sql } from "../fixtures/sql-invoices.ts";

/** The product's own rows. An id is a number, which the database finds by any of its spellings. */
export interface Rows {
  get(kind: string, id: string | number): Promise<Record<string, never> | undefined>;
  all(kind: string): Promise<Record<string, never>[]>;
  put(kind: string, id: string | number, row: object): Promise<unknown>;
  remove(kind: string, id: string | number): Promise<unknown>;
}

/** One server of a site. */
export interface Server {
  /** The `ctx` and the stores, for `createKit`. */
  options: { ctx: { rows: Rows } } & Record<string, unknown>;
  /** Cuts its connections, as the death of its process would. Without this, its locks would outlast it by a lease. */
  kill?(): void;
}

export interface Site {
  start(): Promise<Server>;
  countCounters(): Promise<number>;
}

/** A kind of site. A `joined` transaction is one that the ledger joins, and one that is `apart` has leases. */
export interface SiteKind {
  transaction: "none" | "apart" | "joined";
  open(): Promise<Site>;
}

export const ROWS_TABLE = "CREATE TABLE records (kind text, id integer, body text, PRIMARY KEY (kind, id))";

export function sqlRows(sql: Sql): Rows {
  const select = async (where: string, ...values) =>
    (await sql(`SELECT body FROM records WHERE ${where}`, ...values)).map(({ body }) => JSON.parse(body));
  return {
    get: async (kind, id) => (await select("kind = ? AND id = ?", kind, id))[0],
    all: (kind) => select("kind = ? ORDER BY id", kind),
    put: (kind, id, row) =>
      sql(
        "INSERT INTO records VALUES (?, ?, ?) ON CONFLICT (kind, id) DO UPDATE SET body = excluded.body",
        kind,
        id,
        JSON.stringify(row),
      ),
    remove: (kind, id) => sql("DELETE FROM records WHERE kind = ? AND id = ?", kind, id),
  };
}

type Table = Map<string, string | undefined>;

/** Rows in a map. They are written to `changes`, which hides `stored`. */
export function memoryRows(stored: Table = new Map(), changes = stored): Rows {
  const nameOf = (kind: string, id: string | number) => `${kind} ${Number(id)}`;
  return {
    get(kind, id) {
      const body = (changes.has(nameOf(kind, id)) ? changes : stored).get(nameOf(kind, id));
      return Promise.resolve(body && JSON.parse(body));
    },
    all: (kind) =>
      Promise.resolve(
        [...new Map([...stored, ...changes])].flatMap(([name, body]) =>
          body && name.startsWith(`${kind} `) ? [JSON.parse(body)] : []
        ),
      ),
    put: (kind, id, row) => Promise.resolve(changes.set(nameOf(kind, id), JSON.stringify(row))),
    remove: (kind, id) => Promise.resolve(changes.set(nameOf(kind, id), undefined)),
  };
}

/** Sites in memory. All servers of one site share its stores. */
export const memorySites = (transaction: "none" | "apart"): SiteKind => ({
  transaction,
  open() {
    const stored: Table = new Map();
    const [ledger, counters] = [memoryLedger(), new Set<string>()];
    const { raiseCounters } = ledger;
    ledger.raiseCounters = (raised) => {
      for (const { name } of raised) counters.add(name);
      return raiseCounters(raised);
    };
    const options = {
      ctx: { rows: memoryRows(stored) },
      ledger,
      history: memoryHistory(),
      scheduler: memoryScheduler(),
      transaction: transaction === "none" ? undefined : async (run) => {
        const changes: Table = new Map();
        await run({ ctx: { rows: memoryRows(stored, changes) } });
        for (const [name, body] of changes) stored.set(name, body);
      },
    };
    return Promise.resolve({
      start: () => Promise.resolve({ options }),
      countCounters: () => Promise.resolve(counters.size),
    });
  },
});

/** A store's `transaction`, as a site of this kind has it. One that names no `connection` can't be joined. */
export function transactionFor(kind: SiteKind["transaction"], transaction) {
  if (kind !== "apart") return kind === "joined" ? transaction : undefined;
  const apart = (run, call) => transaction(({ ctx }) => run({ ctx }), call);
  return Object.assign(apart, { outside: transaction.outside });
}
