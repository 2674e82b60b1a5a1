import type { Buffer } from "node:buffer";
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { createInterface } from "node:readline";
import {
  type JSONRPCMessage,
  ReadBuffer,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { fieldsOf } from "../../base/objects.ts";
import { sleep } from "../../base/timers.ts";

const FATAL_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const HAS_PROCESS_GROUPS = process.platform !== "win32";
const MAX_MESSAGE_BYTES = 256 * 2 ** 20;
/** How long a server has to end, after the end of its input and again after SIGTERM. */
const GRACE_MS = 1000;

/**
 * A local server, started by the shell in a process group of its own. The SDK's stdio transport ends only the
 * process that it started, which leaves the server behind `npx` running, and it hides the exit code.
 */
export class ServerProcess implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why the server stopped. Undefined while it runs. */
  exitReason?: string;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_BYTES });
  readonly #closed = new AbortController();
  #closing?: Promise<void>;

  constructor(command: string, onStderr: (line: string) => void) {
    // The token is for a server at a URL, and must not leak to a local server.
    const { CHAT_KIT_TOKEN: _, ...env } = process.env;
    for (const signal of FATAL_SIGNALS) process.prependListener(signal, this.#onSignal);
    this.#child = spawn(command, { shell: true, detached: HAS_PROCESS_GROUPS, env });
    createInterface({ input: this.#child.stderr }).on("line", onStderr);
    this.#child.stdin.on("error", () => {}); // its exit code says more than a broken pipe
    this.#child.stdout.on("data", (chunk) => this.#read(chunk));
    this.#child.on("exit", (code, signal) => {
      this.exitReason ??= signal ? `it was ended by ${signal}` : `it exited with code ${code}`;
      this.close(); // what it started may still hold its pipes
    });
    this.#child.on("close", () => this.#closed.abort());
  }

  async start(): Promise<void> {
    if (this.#child.pid === undefined) await once(this.#child, "spawn");
  }

  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((resolve) => this.#child.stdin.write(serializeMessage(message), () => resolve()));
  }

  close(): Promise<void> {
    return this.#closing ??= this.#end();
  }

  async #end(): Promise<void> {
    this.#child.stdin.end();
    await sleep(GRACE_MS, this.#closed.signal);
    await this.#kill();
    for (const stream of [this.#child.stdout, this.#child.stderr]) stream.destroy();
    for (const signal of FATAL_SIGNALS) process.off(signal, this.#onSignal);
    this.onclose?.();
  }

  async #kill(): Promise<void> {
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      try {
        process.kill(HAS_PROCESS_GROUPS ? -this.#child.pid! : this.#child.pid!, signal);
      } catch {
        return; // nothing is left of it
      }
      await sleep(GRACE_MS, this.#closed.signal);
    }
  }

  /** A signal that nothing else handles ends this process, and would not reach the server's group. */
  readonly #onSignal = async (signal: NodeJS.Signals): Promise<void> => {
    if (process.listenerCount(signal) > 1) return;
    this.onclose = undefined;
    await this.#kill();
    process.off(signal, this.#onSignal);
    process.kill(process.pid, signal);
  };

  #read(chunk: Buffer): void {
    try {
      this.#buffer.append(chunk);
    } catch (error) {
      this.exitReason ??= `its message is too large (${fieldsOf(error).message})`;
      this.close();
    }
    while (true) {
      try {
        const message = this.#buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch (error) {
        this.onerror?.(error as Error); // a line of JSON that is not JSON-RPC, such as a log line
      }
    }
  }
}
