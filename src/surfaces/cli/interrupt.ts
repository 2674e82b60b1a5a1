import process from "node:process";
import type { Terminal } from "./terminal.ts";

/** A signal that the first Ctrl-C aborts, until it is released. `advice` is for a person who quits at once. */
export function catchCtrlC(
  terminal: Terminal,
  quiet = false,
  advice?: string,
): { signal: AbortSignal; release(): void } {
  const controller = new AbortController();
  const release = (): void => void process.off("SIGINT", interrupt);
  function interrupt(): void {
    // With no listener left, a second Ctrl-C ends the process.
    release();
    controller.abort();
    if (!quiet) {
      terminal.printToStderr(
        `\nStopping. Press Ctrl-C again to quit at once.\n${advice ? `${advice}\n` : ""}`,
      );
    }
  }
  process.on("SIGINT", interrupt);
  return { signal: controller.signal, release };
}
