import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { fileURLToPath } from "node:url";

/** A path in the repository. */
export const inRepo = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** The command that runs a TypeScript file on the runtime that is running the tests. */
export function command(path: string, ...rest: string[]) {
  const flags = "Deno" in globalThis ? ["run", "-q", "-A"] : [];
  return { command: process.execPath, args: [...flags, inRepo(path), ...rest] };
}

/** This process's environment, with additions. */
export const environment = (env: Record<string, string> = {}) =>
  ({ ...process.env, ...env }) as Record<string, string>;

export interface Child {
  process: ChildProcessWithoutNullStreams;
  output: { stdout: string; stderr: string };
  /** The exit code, once all output has been read. */
  exited: Promise<number | null>;
  /** The first match in a stream, once it has been written. Rejects if the process ends first. */
  until(stream: "stdout" | "stderr", pattern: RegExp): Promise<RegExpExecArray>;
  stop(): Promise<void>;
}

/** Starts a TypeScript file as a child process. */
export function start(path: string, { args = [] as string[], env = {} } = {}): Child {
  const { command: program, args: all } = command(path, ...args);
  const child = spawn(program, all, { env: environment(env) });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text) => output[stream] += text);
  }
  const exited = once(child, "close").then(([code]) => code);
  return {
    process: child,
    output,
    exited,
    until: (stream, pattern) =>
      new Promise((resolve, reject) => {
        function look() {
          const match = pattern.exec(output[stream]);
          if (!match) return;
          child[stream].off("data", look);
          resolve(match);
        }
        child[stream].on("data", look);
        look();
        exited.then(() => reject(new Error(`${path} ended before ${pattern}:\n${output.stderr}`)));
      }),
    async stop() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

/** Starts a server that prints its address, on a free port. */
export async function startServer(path: string, env: Record<string, string> = {}) {
  const child = start(path, { env: { PORT: "0", ...env } });
  const [, url] = await child.until("stdout", /(http:\/\/127\.0\.0\.1:\d+)\s/);
  return { ...child, url };
}
