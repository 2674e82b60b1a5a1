import { afterEach, describe, expect, it } from "#testing";
import { DatabaseSync } from "node:sqlite";
import { createKit, memoryScheduler } from "@afford/chat-kit";
import { sqliteStores } from "@afford/chat-kit/sql";
import { sqliteFiles, sqliteSql } from "../../support/databases.ts";
import { effectKeyCases, effectKeyProperty } from "../../support/effect-key-cases.ts";
import { ROWS_TABLE, type SiteKind, sqlRows, transactionFor } from "../../support/sites.ts";
import { tenantCases } from "../../support/tenant-cases.ts";
import { unnotedWriteCases } from "../../support/unnoted-write-cases.ts";

for (const transaction of ["joined", "apart", "none"] as const) {
  describe(`effect keys and tenants on SQLite (transaction: ${transaction})`, () => {
    const files = sqliteFiles();
    const connections = new Set<DatabaseSync>();
    afterEach(() => {
      for (const db of connections) db.close();
      connections.clear();
      files.remove();
    });

    const kind: SiteKind = {
      transaction,
      open() {
        let path = files.path();
        const own = files.open(path);
        // A scheduler in the same file can't be written to while a transaction that it has not joined is open.
        const apart = transaction === "apart" && { scheduler: memoryScheduler() };
        own.exec(`PRAGMA synchronous = OFF; ${ROWS_TABLE}`);
        return Promise.resolve({
          async start() {
            const db = new DatabaseSync(path);
            connections.add(db);
            db.exec("PRAGMA synchronous = OFF");
            const stores = await sqliteStores(db);
            function kill() {
              connections.delete(db);
              db.close();
              // This process still waits for the dead server's transaction, so the next one gets a copy of the file.
              files.open(path).prepare("VACUUM INTO ?").run(path = files.path());
              // The leases of the dead server's timers would end by themselves after ten seconds.
              files.open(path).exec("UPDATE chat_kit_timers SET taken_until = 0 WHERE taken_until > 0");
            }
            return {
              options: {
                ctx: { rows: sqlRows(sqliteSql(db)) },
                ...stores,
                ...apart,
                transaction: transactionFor(transaction, stores.transaction),
              },
              kill: transaction === "joined" ? kill : undefined,
            };
          },
          countCounters: () => Promise.resolve(own.prepare("SELECT 1 FROM chat_kit_counters").all().length),
        });
      },
    };

    effectKeyCases(kind);
    unnotedWriteCases(kind);
    effectKeyProperty(kind, { seeds: 4 });
    tenantCases(kind);
  });
}

describe("sqliteStores with no await", () => {
  it("stops the kit at start-up, which would otherwise keep its keys in memory", async () => {
    const db = new DatabaseSync(":memory:");
    const stores = sqliteStores(db);
    expect(() => createKit({ ctx: null, principal: () => "ada", ...stores })).toThrow(/await .*sqliteStores/);
    await stores;
    db.close();
  });
});
