// Type-checked, never run: both drivers fit the ledger's structural type.
/// <reference types="bun-types" />
import { Database as BunDatabase } from "bun:sqlite";
import { sqliteLedger } from "@afford/chat-kit/sql";
import BetterDatabase from "better-sqlite3";

await sqliteLedger(new BunDatabase());
await sqliteLedger(new BetterDatabase());
