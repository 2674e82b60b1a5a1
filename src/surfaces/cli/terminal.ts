import process from "node:process";
import { createInterface } from "node:readline";
import type { Writable } from "node:stream";
import { fieldsOf } from "../../base/objects.ts";
import { clip } from "../../base/text.ts";
import type { Progress } from "../../contract/wire.ts";
import { sanitize, sanitizedJson, sanitizeLines } from "./sanitize.ts";

const ERASE_LINE = "\r\x1b[K";

/** This process's streams. Each write resolves once it is flushed, and none rejects. */
export class Terminal {
  /** What stdout failed with, unless its reader only stopped reading. */
  stdoutError?: Error;
  #failed = false;
  /** What ends the line that progress has left open on stderr. */
  #lineEnd = "";
  // Without a listener, a closed pipe would end the process in the middle of a write.
  readonly #ignore = (): void => {};

  constructor() {
    for (const stream of [process.stdout, process.stderr]) stream.on("error", this.#ignore);
  }

  /** Whether a person is there to see a question and answer it. */
  get interactive(): boolean {
    return Boolean(process.stdin.isTTY && process.stderr.isTTY);
  }

  /** Writes to stdout. */
  async print(content: string | Uint8Array): Promise<void> {
    await this.printToStderr("");
    const error = await this.#write(process.stdout, content);
    if (error && fieldsOf(error).code !== "EPIPE") this.stdoutError = error;
  }

  /** Writes to stderr, from the start of a line. */
  async printToStderr(text: string): Promise<void> {
    const whole = this.#lineEnd + text;
    this.#lineEnd = "";
    if (whole) await this.#write(process.stderr, whole);
  }

  /** Shows a report. Chunks of text are joined together. On a terminal, each status replaces the last. */
  progress({ progress, total, message, data }: Progress): Promise<unknown> {
    const count = progress === undefined
      ? ""
      : total === undefined
      ? `[${progress}]`
      : `[${progress}/${total}]`;
    const status = sanitize(`${count} ${message ?? ""}`).trim();
    let text = "";
    if (typeof data === "string") {
      text = (this.#lineEnd === ERASE_LINE ? ERASE_LINE : "") + sanitizeLines(data);
      if (text) this.#lineEnd = data === "" || data.endsWith("\n") ? "" : "\n";
    } else if (data !== undefined) {
      return this.printToStderr(`${`${status} ${sanitizedJson(data)}`.trim()}\n`);
    } else if (status && process.stderr.isTTY) {
      text = this.#lineEnd + clip(status, (process.stderr.columns || 80) - 1);
      this.#lineEnd = ERASE_LINE;
    } else if (status) {
      return this.printToStderr(`${status}\n`);
    }
    return this.#write(process.stderr, text);
  }

  /** Asks the person. Only a yes agrees: the end of input, or an abort, is a no. */
  async confirm(question: string, signal: AbortSignal): Promise<boolean> {
    return /^y(es)?$/i.test((await this.ask(`${question} [y/N]`, signal) ?? "").trim());
  }

  /** The line that the person types. There is none at the end of input, or after an abort. */
  async ask(prompt: string, signal: AbortSignal): Promise<string | undefined> {
    await this.printToStderr(`${sanitize(prompt)} `);
    // The terminal keeps its own line editing, so Ctrl-C is the same signal here as during a call.
    const lines = createInterface({ input: process.stdin, terminal: false, signal });
    const answer = await new Promise<string | undefined>((resolve) =>
      lines.once("line", resolve).once("close", () => resolve(undefined))
    );
    lines.close();
    return answer;
  }

  /** Removes the error listeners. They stay after a failed write, since its event may still come. */
  close(): void {
    if (this.#failed) return;
    for (const stream of [process.stdout, process.stderr]) stream.off("error", this.#ignore);
  }

  async #write(stream: Writable, content: string | Uint8Array): Promise<Error | undefined> {
    try {
      await new Promise<void>((resolve, reject) =>
        stream.write(content, (error) => error ? reject(error) : resolve())
      );
    } catch (error) {
      this.#failed = true;
      return error as Error;
    }
  }
}
