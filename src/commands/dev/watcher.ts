// Starts the runtime's `--watch`, and talks to it from the server. Node's watcher is a separate process
// between the command and the server. Deno and Bun watch and serve in one process.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";

const deno = (globalThis as { Deno?: { mainModule: string } }).Deno;
const isNode = !deno && !process.versions.bun;

const NEW_RUN = "chat-kit:new-run";

/** How long the module's own handler of SIGTERM may take. */
const GRACE_MS = 1000;

function watchArguments(): string[] {
  if (deno) return ["run", "--quiet", "--allow-all", "--watch", "--no-clear-screen", deno.mainModule];
  const keepOutput = isNode ? "--watch-preserve-output" : "--no-clear-screen";
  return [...process.execArgv, "--watch", keepOutput, process.argv[1]];
}

/** Runs `chat-kit dev` under the watcher until a signal stops it, and returns the exit code. */
export async function runWatched(args: string[]): Promise<number> {
  const all = [...watchArguments(), "dev", "--started-by", `${process.pid}`, ...args];
  let watcher: ChildProcess;
  let isStopping = false;

  function stop(): void {
    isStopping = true;
    watcher.kill();
    setTimeout(() => watcher.kill("SIGKILL"), 2 * GRACE_MS).unref();
  }
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);

  while (true) {
    let runs = 0;
    watcher = spawn(process.execPath, all, {
      stdio: ["ignore", "inherit", "inherit", ...isNode ? ["ipc" as const] : []],
    });
    // On Linux, Node's watcher stops watching a file that an editor saves by renaming. So the watcher is
    // replaced after each reload.
    watcher.on("message", (message) => message === NEW_RUN && ++runs === 2 && watcher.kill());
    const [code] = await once(watcher, "exit");
    if (isStopping) return 0;
    if (runs < 2) return code ?? 1;
  }
}

/** Tells the command that the watcher has started a run. */
export function announceRun(): void {
  process.send?.(NEW_RUN);
}

/** Ends the server and its watcher if the command is killed, and so can't stop them. */
export function endWithCommand(command: number): void {
  const watcher = process.ppid;
  setInterval(() => {
    try {
      process.kill(command, 0);
    } catch {
      if (isNode && process.ppid === watcher) process.kill(watcher, "SIGKILL");
      process.kill(process.pid, "SIGKILL");
    }
  }, 500);
}

/** A module that handles SIGTERM expects the process to end by itself, which the workbench's server prevents. */
export function exitAfterOwnHandlers(): void {
  if (process.listenerCount("SIGTERM")) {
    process.on("SIGTERM", () => setTimeout(() => process.exit(), GRACE_MS));
  }
}
