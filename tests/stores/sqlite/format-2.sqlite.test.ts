import { readFileSync } from "node:fs";
import { sqliteLedger, sqliteTransaction } from "@afford/chat-kit/sql";
import { afterAll, describe, it } from "#testing";
import { sqliteFiles, sqliteSql } from "../../support/databases.ts";
import { expectFormat2, format2Path } from "../../support/format-2.ts";

describe("a SQLite ledger of format 2", () => {
  const { open, remove } = sqliteFiles();
  afterAll(remove);

  it("opens whole, replays its answer, and goes on from its counters", async () => {
    const db = open();
    db.exec(readFileSync(format2Path("sqlite"), "utf8"));
    db.exec(`UPDATE chat_kit_ledger SET expires_at = ${Date.now() + 3_600_000}`);
    await expectFormat2(sqliteSql(db), () => sqliteLedger(db), sqliteTransaction(db));
  });
});
