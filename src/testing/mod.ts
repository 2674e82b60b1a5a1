/**
 * Helpers for your own tests, under any runner: an MCP client in memory, assertions, fixtures and contract tests.
 *
 * @module
 */

export { createTestClient, type TestClient, type TestClientOptions } from "./client.ts";
export { invalidInputFixture, successFixture, unknownActionFixture } from "./fixtures.ts";
export { historyContract } from "./history-contract.ts";
export { type LedgerCase, ledgerContract } from "./ledger-contract.ts";
export { flatPayload, groupedPayload, type Payload } from "./payloads.ts";
export { runTimers } from "./run-timers.ts";
export { race, type RaceOutcome } from "./race.ts";
export {
  expectEnvelope,
  expectList,
  expectRefusal,
  isRefusal,
  isSuccess,
  type ToolResult,
} from "./results.ts";
export { schedulerContract } from "./scheduler-contract.ts";
export type { SimulatedProduct, SimulateOptions } from "./simulate/options.ts";
export type { SimulatedService } from "./simulate/services.ts";
export { simulate, type SimulationReport } from "./simulate/simulate.ts";
