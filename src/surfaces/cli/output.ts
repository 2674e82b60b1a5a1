import type { Awaitable } from "../../base/awaitable.ts";
import type { Attachment } from "../../contract/wire.ts";
import type { CommonFlags } from "./parse.ts";
import { sanitize, sanitizedJson } from "./sanitize.ts";
import { cannotWrite, save, STDOUT } from "./save.ts";
import type { Terminal } from "./terminal.ts";

/** What a call that succeeded has to show. */
export interface Output {
  /** What `--json` prints. */
  result: unknown;
  /** What `--output` saves. */
  files(): Awaitable<Attachment[]>;
  /** The text for a person. `saved` says whether the files have gone somewhere. */
  render(saved: boolean): string;
}

/** Saves the files of a successful call and prints its result. If either fails, it says so and returns false. */
export async function writeOutput(
  { result, files, render }: Output,
  { json, output }: CommonFlags,
  terminal: Terminal,
): Promise<boolean> {
  let failure = "";
  try {
    const paths = output === undefined ? [] : await save(await files(), output, terminal);
    if (!json) await terminal.printToStderr(paths.map((path) => `Saved ${sanitize(path)}\n`).join(""));
  } catch (error) {
    failure = cannotWrite(output!, error);
  }

  const text = json ? `${sanitizedJson(result)}\n` : render(output !== undefined && !failure);
  await (output === STDOUT ? terminal.printToStderr(text) : terminal.print(text));
  if (terminal.stdoutError) failure += cannotWrite(STDOUT, terminal.stdoutError);
  if (failure) await terminal.printToStderr(`The call succeeded. ${failure}`);
  return !failure;
}
