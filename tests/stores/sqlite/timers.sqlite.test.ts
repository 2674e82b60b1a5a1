import { sqliteStores } from "@afford/chat-kit/sql";
import { afterEach, describe } from "#testing";
import { DAY } from "../../fixtures/plans.ts";
import { sqliteFiles, sqliteSql } from "../../support/databases.ts";
import { renameCases, version02Cases } from "../../support/deploy-cases.ts";
import { failureCases } from "../../support/failure-cases.ts";
import { ROWS_TABLE, type SiteKind, sqlRows, transactionFor } from "../../support/sites.ts";
import { manyEditsCases, timerCases } from "../../support/timer-cases.ts";
import { timerProperty } from "../../support/timer-property.ts";
import { workerCases } from "../../support/worker-cases.ts";

const JULIAN_DAY_OF_1970 = 2440587.5;

for (const transaction of ["joined", "none"] as const) {
  describe(`timers on SQLite (transaction: ${transaction})`, () => {
    const files = sqliteFiles();
    afterEach(files.remove);

    const kind: SiteKind = {
      transaction,
      async open() {
        const db = files.open();
        // Leases go by the database's clock, which must follow virtual time.
        db.function("julianday", (_now) => Date.now() / DAY + JULIAN_DAY_OF_1970);
        db.exec(ROWS_TABLE);
        const stores = await sqliteStores(db);
        const options = {
          ctx: { rows: sqlRows(sqliteSql(db)) },
          ...stores,
          transaction: transactionFor(transaction, stores.transaction),
        };
        return { start: () => Promise.resolve({ options }) };
      },
    };

    workerCases(kind);
    timerProperty(kind, { seeds: 5 });
    if (transaction === "none") return;
    timerCases(kind);
    manyEditsCases(kind);
    failureCases(kind);
    renameCases(kind);
    version02Cases(kind);
  });
}
