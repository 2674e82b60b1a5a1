// A worker on DATABASE, which is killed by the reminder r1.
import process from "node:process";
import { startWorker } from "@afford/chat-kit";
import { openStores } from "./order-stores.ts";
import { reminderKit } from "./reminders.ts";

const { sql, stores } = await openStores(process.env.DATABASE!);
process.stdin.on("end", () => process.exit()).resume();
await startWorker(
  reminderKit({ sql, during: ({ id }) => id === "r1" && process.kill(process.pid, "SIGKILL") }, stores),
);
