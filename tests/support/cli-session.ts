import process from "node:process";
import { afterAll, beforeAll } from "#testing";
import type { Kit } from "@afford/chat-kit";
import { type Child, start } from "./processes.ts";
import { serveKit } from "./servers.ts";
import { createShop } from "../fixtures/shop.ts";

export const PLACES = ["a local kit", "a remote kit"] as const;

/**
 * The shop's command line in one child process that runs many commands, since starting one for each would
 * take too long. That it lives on also shows that `runCli` never exits. Call it within `describe`.
 */
export function useSession(place: typeof PLACES[number], createRemote: () => Kit = createShop) {
  let child: Child;
  let server: Awaited<ReturnType<typeof serveKit>> | undefined;
  beforeAll(async () => {
    if (place === "a remote kit") server = await serveKit(createRemote(), { isEdge: () => true });
    child = start("tests/fixtures/shop-session.ts", { args: server ? [server.api] : [] });
  });
  afterAll(() => child.stop().then(server?.close));

  const runAs = (token: string | undefined, ...argv: string[]) => runIn(child, token, argv);
  const run = (...argv: string[]) => runAs("admin", ...argv);

  /** The envelope of a command that has to succeed. */
  async function json(...argv: string[]) {
    const { code, stdout, stderr } = await run("--json", ...argv);
    if (code !== 0) throw new Error(`${JSON.stringify(argv)} exited with ${code}: ${stderr}`);
    return JSON.parse(stdout);
  }
  return { run, runAs, json };
}

/** Runs one command in a child that serves a session. */
export async function runIn(child: Child, token: string | undefined, argv: string[]) {
  child.output.stdout = child.output.stderr = "";
  child.process.stdin.write(`${encodeURIComponent(JSON.stringify({ argv, token }))}\n`);
  const ended = /^([^]*)<<exit (\d+)>>$/;
  const [out, err] = await Promise.all([child.until("stdout", ended), child.until("stderr", ended)]);
  return { code: Number(out[2]), stdout: out[1], stderr: err[1] };
}

/** The commands that an output ends with. */
export function nextCommands(output: string) {
  return output.split("\nNext:\n")[1].trimEnd().split("\n").map((line) => line.trim());
}

/** A command's arguments, as a POSIX shell reads them. Throws on anything that a shell would act on. */
export function argvOf(command: string) {
  const word = /(?:[\p{L}\d_@%+:,./-]|'[^']*'|\\')+/gu;
  if (command.replace(word, "").trim()) throw new Error(`A shell would act on part of: ${command}`);
  return command.match(word)!.slice(1).map((text) => text.replace(/'([^']*)'|\\(')/g, "$1$2"));
}

/** Sends SIGINT. Deno's `child.kill` sends only once, and then reports no exit code. */
export const pressCtrlC = (child: Child) => process.kill(child.process.pid!, "SIGINT");
