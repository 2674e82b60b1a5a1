// Checked by `deno check`, never run: the real drivers fit the structural types.
import type { DatabaseSync } from "node:sqlite";
import { createKit } from "@afford/chat-kit";
import { postgresLedger, sqliteLedger } from "@afford/chat-kit/sql";
// @ts-types="@types/pg"
import type { Pool } from "pg";

declare const pool: Pool;
declare const db: DatabaseSync;

createKit({ ctx: {}, principal: () => "user", ledger: await postgresLedger(pool, { leaseMs: 5000 }) });
createKit({ ctx: {}, principal: () => "user", ledger: await sqliteLedger(db) });

await postgresLedger(pool, { schema: "shop" });

// @ts-expect-error: only PostgreSQL has schemas
await sqliteLedger(db, { schema: "shop" });
// @ts-expect-error: a database is no pool
await postgresLedger(db);
// @ts-expect-error: a pool is no database
await sqliteLedger(pool);
