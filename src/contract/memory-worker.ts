import type { Kit } from "./kit.ts";

/** One server's share in the worker that runs a kit's timers in memory. */
export interface MemoryWorker {
  /** Runs the timers that are due, and resolves once none is running. */
  catchUp(): Promise<void>;
  /** Gives up this share. The last share starts the timers that are due, waits for them, and ends the worker. */
  stop(): Promise<void>;
}

/** Where a kit whose timers are in memory offers its worker. It is an ordinary property, so `{ ...kit }` keeps it. */
export const MEMORY_WORKER: unique symbol = Symbol.for("@afford/chat-kit/memory-worker");

/**
 * Starts the worker of a kit whose timers are in memory, since no other process could run them. Returns undefined
 * for any other kit. A waiting worker keeps no process alive, so a surface with no `close()` need not stop it.
 */
export function startMemoryWorker(kit: Kit): MemoryWorker | undefined {
  return (kit as { [MEMORY_WORKER]?: () => MemoryWorker })[MEMORY_WORKER]?.();
}
