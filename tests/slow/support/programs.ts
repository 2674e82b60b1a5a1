import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import process from "node:process";
import { environment, inRepo } from "../../support/processes.ts";

const installed = (name: string) => inRepo(`.ci/runtimes/node_modules/.bin/${name}`);

export const DENO = installed("deno");
export const BUN = installed("bun");
export const NODE24 = process.execPath;
export const ESBUILD = installed("esbuild"); // comes with tsx
export const NODE20 = process.env.NODE20 ?? "$NODE20";

/** A program from this folder's package.json. */
export const tool = (name: string) => inRepo(`tests/slow/node_modules/.bin/${name}`);

/** The options of a test that needs a program. In CI nothing is skipped, so such a test fails. */
export const needs = (program: string) => ({
  skip: !existsSync(program) && process.env.CI !== "true" && `${program} is missing`,
});

export const QUIET = { NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1" };

/** Runs a program to its end. Unless `check` is false, rejects with its output if it fails. */
export function run(program: string, args: string[], { cwd = inRepo(""), env = {}, check = true } = {}) {
  return new Promise<{ stdout: string; stderr: string }>((resolve, reject) => {
    const options = { cwd, env: environment({ ...QUIET, ...env }), maxBuffer: 2 ** 26 };
    execFile(program, args, options, (error, stdout, stderr) => {
      if (error && (check || typeof error.code !== "number")) {
        reject(new Error(`${error.message}\n${stdout}`));
      } else resolve({ stdout, stderr });
    }).stdin!.end();
  });
}

/** Starts a program whose first output is the address that it serves. */
export async function launch(program: string, args: string[], env = {}, cwd = inRepo("")) {
  const child = spawn(program, args, { cwd, env: environment({ ...QUIET, ...env }) });
  let stderr = "";
  child.stderr.on("data", (text) => stderr += text);
  const exited = once(child, "close");
  const [address] = await Promise.race([
    once(child.stdout, "data"),
    exited.then(() => Promise.reject(new Error(`${program} ended before it listened:\n${stderr}`))),
  ]);
  return { url: new URL(String(address)).origin, close: () => (child.kill("SIGKILL"), exited) };
}
