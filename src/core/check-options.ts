import { checkSpelling } from "../schema/check-spelling.ts";
import { LOG_LEVELS } from "./call/log.ts";
import type { Operation } from "./declare/operation.ts";
import { isInMemory } from "./storage/in-memory.ts";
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
  "operator",
  "subscribers",
];

const STORES = ["ledger", "history", "scheduler"] as const;

/** A database must be able to store the time at which a key expires. */
const MAX_KEY_TTL_MS = 100 * 366 * 24 * 60 * 60 * 1000;

/** Throws if a kit's options are wrong, or don't fit its declarations. */
export function checkOptions(hooks: KitHooks, operations: Operation[]): void {
  checkSpelling("create the kit", hooks, QUIET_OPTIONS);
  if (typeof hooks.principal !== "function") {
    throw cannotCreate("it needs `principal`, a function from the AuthInfo to the caller");
  }
  checkTenants(hooks, operations);
  if (hooks.ledger && !(hooks.ledger.leaseMs > 0)) {
    throw cannotCreate(
      "`ledger` is not a Ledger; await postgresLedger() or sqliteLedger() first, or postgresStores() or sqliteStores()",
    );
  }
  if (hooks.ledger && [hooks.ledger.readCounters, hooks.ledger.raiseCounters].some((method) => !method)) {
    throw cannotCreate(
      "`ledger` needs the methods readCounters and raiseCounters, from which effect keys are made",
    );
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
  if (hooks.scheduler && typeof hooks.scheduler.write !== "function") {
    throw cannotCreate("`scheduler` needs the methods read, write, list, add, take, renew and remove");
  }
  if (hooks.operator !== undefined && typeof hooks.operator !== "function") {
    throw cannotCreate("`operator` must be a function that says whether a principal is an operator");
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
  checkStores(hooks, operations);
  if (!((hooks.lockTimeoutMs ?? 0) >= 0 && (hooks.textBudget ?? 1) > 0)) {
    throw cannotCreate("`lockTimeoutMs` and `textBudget` must be positive numbers");
  }
  const { keyTtlMs = 1 } = hooks;
  if (!Number.isInteger(keyTtlMs) || keyTtlMs < 1 || keyTtlMs > MAX_KEY_TTL_MS) {
    throw cannotCreate("`keyTtlMs` must be a whole number of milliseconds, from 1 to a hundred years");
  }
}

/** In a kit with tenants, nothing may be shared between two of them by default. */
function checkTenants(hooks: KitHooks, operations: Operation[]): void {
  const types = operations.flatMap(({ type }) => type ?? []);
  const [said, silent] = [
    types.find(({ hooks }) => hooks.idScope),
    types.find(({ hooks }) => !hooks.idScope),
  ];
  if (silent && (said || hooks.tenant)) {
    throw cannotCreate(
      `${
        said ? `"${said.name}" has an \`idScope\`` : "it has a `tenant`"
      }, so "${silent.name}" needs an \`idScope\` too: ` +
        `a function that returns the caller's tenant, or "global" if its ids are unique across tenants`,
    );
  }
  const scoped = types.find(({ hooks }) => typeof hooks.idScope === "function");
  if (scoped && !hooks.tenant && !hooks.callerId) {
    throw cannotCreate(
      `"${scoped.name}" has an \`idScope\`, so set \`tenant\`, or a \`callerId\` that tells tenants apart`,
    );
  }
}

/** A kit with one durable store runs in several processes, or outlives one. So no other store may fall back to memory. */
function checkStores(hooks: KitHooks, operations: Operation[]): void {
  const durable = hooks.transaction
    ? "transaction"
    : STORES.find((name) => hooks[name] && !isInMemory(hooks[name]));
  const users = {
    ledger: "its locks and keys",
    history: operations.find(({ type }) => type?.hooks.history) && "its history",
    scheduler: operations.find(({ declared }) => declared.due)
      ? "its timers"
      : Object.keys(hooks.subscribers ?? {}).length && "its events",
  };
  const missing = durable && STORES.find((name) => users[name] && !hooks[name]);
  if (!missing) return;
  const memory = `memory${missing[0].toUpperCase()}${missing.slice(1)}()`;
  const sql = missing === "scheduler"
    ? "sqliteStores(), or give postgresStores() a `boss`"
    : "postgresStores() or sqliteStores()";
  throw cannotCreate(
    `it has a \`${durable}\` and no \`${missing}\`, so ${
      users[missing]
    } would be only in this process's memory; ` +
      `use ${sql}, or set \`${missing}\` to ${memory} if you mean that`,
  );
}

function cannotCreate(cause: string): TypeError {
  return new TypeError(`Cannot create the kit: ${cause}`);
}
