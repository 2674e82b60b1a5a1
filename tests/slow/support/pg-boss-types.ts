// Type-checked, never run: pg-boss fits the scheduler's structural type.
import { pgBossScheduler } from "@afford/chat-kit/sql";
import { PgBoss } from "pg-boss";

await pgBossScheduler(await new PgBoss("postgres://").start());
