import { checkSpelling } from "../schema/check-spelling.ts";
import { LOG_LEVELS } from "./call/log.ts";
import type { Operation } from "./declare/operation.ts";
import type { KitHooks } from "./call/kit-options.ts";

/** The options whose absence nothing else would report, so a misspelling of one must throw. */
const QUIET_OPTIONS = [
  "visible",
  "entitlement",
  "ledger",
  "repair",
  "transaction",
  "history",
  "scheduler",
  "tenant",
  "logger",
  "keyTtlMs",
];

/** A database must be able to store the time at which a key expires. */
const MAX_KEY_TTL_MS = 100 * 366 * 24 * 60 * 60 * 1000;

/** Throws if a kit's options are wrong, or don't fit its declarations. */
export function checkOptions(hooks: KitHooks, operations: Operation[]): void {
  checkSpelling("create the kit", hooks, QUIET_OPTIONS);
  if (typeof hooks.principal !== "function") {
    throw cannotCreate("it needs `principal`, a function from the AuthInfo to the caller");
  }
  const scoped = operations.find(({ type }) => type?.hooks.idScope)?.type;
  if (scoped && !hooks.callerId) {
    throw cannotCreate(`"${scoped.name}" has an \`idScope\`, so set a \`callerId\` that tells tenants apart`);
  }
  if (hooks.ledger && !(hooks.ledger.leaseMs > 0)) {
    throw cannotCreate("`ledger` is not a Ledger; await postgresLedger() or sqliteLedger() first");
  }
  if (hooks.transaction !== undefined && typeof hooks.transaction !== "function") {
    throw cannotCreate(
      "`transaction` must be a function, such as postgresTransaction() or sqliteTransaction() returns",
    );
  }
  if (hooks.history && typeof hooks.history.append !== "function") {
    throw cannotCreate(
      "`history` is not a store; await postgresHistory() or sqliteHistory(), and set `history: true` on a resource",
    );
  }
  if (hooks.scheduler && !(hooks.scheduler.leaseMs > 0)) {
    throw cannotCreate("`scheduler` is not a Scheduler; await pgBossScheduler() or sqliteScheduler() first");
  }
  if (hooks.logger && !LOG_LEVELS.every((level) => typeof hooks.logger![level] === "function")) {
    throw cannotCreate("`logger` needs the methods debug, info, warn and error, like a pino logger");
  }
  const timed = operations.find(({ declared }) => declared.due)?.info.name;
  if (timed && typeof hooks.system !== "function") {
    throw cannotCreate(
      `"${timed}" has a \`due\`, so set \`system\`, a function that returns the principal who runs it`,
    );
  }
  if (timed && hooks.ledger && !hooks.scheduler) {
    throw cannotCreate(
      `"${timed}" has a \`due\`, and with a \`ledger\` its timers should outlive the process too; ` +
        "give postgresStores() a `boss`, or set `scheduler` to pgBossScheduler(), sqliteScheduler() or memoryScheduler()",
    );
  }
  if (!((hooks.lockTimeoutMs ?? 0) >= 0 && (hooks.textBudget ?? 1) > 0)) {
    throw cannotCreate("`lockTimeoutMs` and `textBudget` must be positive numbers");
  }
  const { keyTtlMs = 1 } = hooks;
  if (!Number.isInteger(keyTtlMs) || keyTtlMs < 1 || keyTtlMs > MAX_KEY_TTL_MS) {
    throw cannotCreate("`keyTtlMs` must be a whole number of milliseconds, from 1 to a hundred years");
  }
}

function cannotCreate(cause: string): TypeError {
  return new TypeError(`Cannot create the kit: ${cause}`);
}
