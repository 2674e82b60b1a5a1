// Runs the workbench's server in a child process, and replaces that process when the author saves a file.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import process from "node:process";
import { watch } from "chokidar";
import { sleep } from "../../base/timers.ts";

/** Only scripts are watched, since a kit that writes a data file would restart itself for ever. */
const SCRIPT = /\.[cm]?[jt]sx?$/;
const PROJECT_FILES = ["package.json", "deno.json", "deno.jsonc"];

/** One save is often several events. */
const SETTLE_MS = 100;
/** How long the module's own handler of SIGTERM may take. */
const GRACE_MS = 1000;

/** Runs `chat-kit dev` with these arguments until a signal stops it, and again after each save. */
export async function runWatched(module: string, args: string[]): Promise<void> {
  const root = projectOf(resolve(module));
  const watcher = watch(root, {
    ignoreInitial: true,
    ignored: (path, stats) =>
      resolve(path) !== root &&
      (/^\.|^node_modules$/.test(basename(path)) || !!stats?.isFile() && !SCRIPT.test(path)),
  });
  let wake = (): void => {};
  let isStopping = false;
  watcher.on("all", (_, path) => SCRIPT.test(path) && wake());
  watcher.on("error", (error) => console.error(`Cannot watch a file: ${error}`));
  await new Promise<void>((ready) => watcher.on("ready", ready));
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => {
      isStopping = true;
      wake();
    });
  }

  while (!isStopping) {
    const server = spawn(process.execPath, [...ownArguments(), "dev", ...args], {
      stdio: ["pipe", "inherit", "inherit"],
    });
    await new Promise<void>((woken) => wake = woken);
    await Promise.all([stop(server), sleep(SETTLE_MS)]);
  }
  await watcher.close();
}

/** Ends the server when its stdin closes, which happens if the command is killed and so can't stop it. */
export function endWithCommand(): void {
  process.stdin.on("end", () => process.exit()).resume();
}

/** The nearest folder above a file that has a project's settings, or else the file's own folder. */
function projectOf(file: string): string {
  for (let folder = dirname(file); folder !== dirname(folder); folder = dirname(folder)) {
    if (PROJECT_FILES.some((name) => existsSync(join(folder, name)))) return folder;
  }
  return dirname(file);
}

/** The arguments that make this runtime start this program. */
function ownArguments(): string[] {
  const deno = (globalThis as { Deno?: { mainModule: string } }).Deno;
  return deno ? ["run", "--quiet", "--allow-all", deno.mainModule] : [...process.execArgv, process.argv[1]];
}

async function stop(server: ChildProcess): Promise<void> {
  if (server.exitCode !== null || server.signalCode !== null) return;
  const timer = setTimeout(() => server.kill("SIGKILL"), GRACE_MS);
  server.kill();
  await once(server, "exit");
  clearTimeout(timer);
}
