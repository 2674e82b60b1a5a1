import { actingAs, ChatKitError, type Kit } from "@afford/chat-kit";
import { lifecycle, type Scans } from "./scan.ts";

/**
 * Takes every unfinished scan one step further. The transitions are `internal`, so no other caller can run
 * them.
 */
export async function work(kit: Kit, scans: Scans): Promise<void> {
  const worker = actingAs(kit, "worker");
  for (const [id, { state, view }] of scans) {
    if (lifecycle.isTerminal(state)) continue;
    const transition = state === "queued" ? "scan_start" : view.percent < 75 ? "scan_advance" : "scan_finish";
    await worker.call(transition, { id }).catch((error) => {
      // The scan was cancelled while this transition waited for its lock.
      if (!ChatKitError.is(error) || error.code !== "ILLEGAL_TRANSITION") throw error;
    });
  }
}
