/**
 * The core: declare resources, create a kit from them, and call it. Start with {@linkcode initKit} and
 * {@linkcode createKit}.
 *
 * @module
 */

export { defineCapability, defineResource, type Definers, initKit } from "./src/core/declare/define.ts";
export { defineLifecycle, type Lifecycle, type LifecycleDefinition } from "./src/core/declare/lifecycle.ts";
export type { Capability, Failure, Resource } from "./src/core/declare/api.ts";
export type { Logger } from "./src/core/call/log.ts";
export type { JsonFile } from "./src/base/json.ts";
export type { AttachmentInput } from "./src/core/declare/declarations.ts";
export type {
  CallContext,
  Current,
  ExecuteContext,
  LastError,
  Log,
  RecordContext,
} from "./src/core/declare/contexts.ts";

export { actingAs, type Actor } from "./src/core/acting-as.ts";
export type { Transaction } from "./src/core/storage/transaction.ts";
export { createKit, type KitOptions } from "./src/core/create-kit.ts";
export type {
  CallEvent,
  Entitlement,
  EntitlementCall,
  EntitlementDecision,
  ErrorSite,
} from "./src/core/call/kit-options.ts";
export type { Acquisition, JoinedLedger, Ledger } from "./src/core/storage/ledger.ts";
export { memoryLedger, type MemoryLedgerOptions } from "./src/core/storage/memory-ledger.ts";
export type { HistoryEntry, HistoryPage } from "./src/contract/history.ts";
export type { HistoryStore, RecordKey } from "./src/core/storage/history-store.ts";
export { memoryHistory } from "./src/core/storage/memory-history.ts";
export type { Subscriber, WriteEvent } from "./src/core/declare/subscribers.ts";
export { startWorker, type TimerWorker } from "./src/core/features/work/worker.ts";
export { wake } from "./src/core/features/timers/wake.ts";
export type { RowChange, Scheduler, TakenWakeUp, WakeUp } from "./src/core/storage/scheduler.ts";
export { memoryScheduler } from "./src/core/storage/memory-scheduler.ts";

export type { AuthInfo, CallOptions, CapabilityInfo, FieldHint, Kit, TypedKit } from "./src/contract/kit.ts";
export type {
  Action,
  Attachment,
  Blocked,
  BulkEnvelope,
  CallResult,
  Envelope,
  ErrorBody,
  ErrorCode,
  ErrorKind,
  Link,
  ListEnvelope,
  Progress,
} from "./src/contract/wire.ts";
export { ChatKitError } from "./src/contract/error.ts";
export { describeEnvelope } from "./src/contract/describe.ts";
export { type KitManifest, manifestOf } from "./src/contract/manifest.ts";

export type { JsonOf } from "./src/base/json.ts";
export type { JsonSchema } from "./src/schema/json-schema.ts";
export { type Schema, withJsonSchema } from "./src/schema/standard-schema.ts";

export { type DiscoverySchema, discoverySchemasOf } from "./src/contract/groups.ts";
export { type HelpEntry, helpOf, renderHelp } from "./src/contract/help.ts";
export { type LintFinding, lintKit, type LintOptions } from "./src/contract/lint.ts";
export { toMermaid } from "./src/core/declare/mermaid.ts";
