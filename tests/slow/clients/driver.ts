// What a client's driver provides, and what the drivers share.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { environment, inRepo } from "../../support/processes.ts";

// deno-lint-ignore no-explicit-any
export type Json = any;

export type Server = { command: string; args: string[] } | {
  url: string;
  headers: Record<string, string>;
};

export interface Setting {
  /** The origin of the mock of the model's API. */
  modelUrl: string;
  /** The MCP servers, by name. */
  servers: Record<string, Server>;
}

/** A tool, as the model is offered it. */
export interface Tool {
  name: string;
  schema: Json;
}

export interface ToolCall {
  id: string;
  server: string;
  tool: string;
  args: object;
}

/** Answers a form, with the reply that MCP defines. */
export type Person = (message: string, schema: Json) => object;

export interface Driver {
  /** Runs the client, with nobody attached, until the model has finished. */
  run(setting: Setting): Promise<void>;
  /** The same with a person attached, if the client can show a form. */
  runWith?(person: Person, setting: Setting): Promise<void>;
  /** What the client puts before the names of a server's tools. */
  prefix(server: string): string;
  /** The tools in a request to the model. */
  toolsIn(request: Json): Tool[];
  /** The text of the latest tool result in a request to the model. */
  resultIn(request: Json): string | undefined;
  /** The events in which the model makes a call or, with no call, finishes. */
  eventsFor(call?: ToolCall): Json[];
}

export const DUMMY_KEY = "dummy";
export const PROMPT = "Pay what is due.";

/** A file of the installed clients. */
export const installed = (path: string) => inRepo(`tests/slow/clients/programs/node_modules/${path}`);

/** Writes a file in the sandbox's home, and returns its path. */
export function writeInHome(name: string, text: string): string {
  const path = join(homedir(), name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

export const mapServers = (servers: Setting["servers"], map: (server: Server) => object) =>
  Object.fromEntries(Object.entries(servers).map(([name, server]) => [name, map(server)]));

/** The text of content that is either a string or a list of blocks. */
export const textOf = (content: Json): string | undefined =>
  Array.isArray(content) ? content.map((block) => block.text ?? JSON.stringify(block)).join("\n") : content;

/** Runs a client to its end. All its output goes to stderr, where a failed test shows it. */
export async function runToEnd([program, ...args]: string[], env: Record<string, string>): Promise<void> {
  const [code] = await once(spawn(program, args, { env: environment(env), stdio: ["ignore", 2, 2] }), "exit");
  if (code !== 0) throw new Error(`${program} ended with ${code}`);
}

/** Starts a client that reads and writes lines of JSON. It ends with the sandbox. */
export function talkTo([program, ...args]: string[], env: Record<string, string>) {
  const child = spawn(program, args, { env: environment(env), stdio: ["pipe", "pipe", "inherit"] });
  return {
    send: (message: object) => child.stdin.write(`${JSON.stringify(message)}\n`),
    async *messages(): AsyncGenerator<Json> {
      for await (const line of createInterface(child.stdout)) {
        process.stderr.write(`${line.slice(0, 300)}\n`);
        yield JSON.parse(line);
      }
      throw new Error(`${program} ended before the model had finished`);
    },
  };
}
