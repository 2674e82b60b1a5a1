// A worker on DATABASE, which is killed by each reminder that it sends.
import process from "node:process";
import { startWorker } from "@afford/chat-kit";
import { openStores } from "./order-stores.ts";
import { reminderKit } from "./reminders.ts";

const { sql, stores } = await openStores(process.env.DATABASE!);
process.stdin.on("end", () => process.exit()).resume();
await startWorker(reminderKit({ sql, during: () => process.kill(process.pid, "SIGKILL") }, stores));
