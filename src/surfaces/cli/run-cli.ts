import { type ChatKitError, confirmationOf, toChatKitError } from "../../contract/error.ts";
import { withFilesOf } from "../../contract/files.ts";
import type { AuthInfo, CapabilityInfo, Kit } from "../../contract/kit.ts";
import { startMemoryWorker } from "../../contract/memory-worker.ts";
import type { CallResult, Envelope, ErrorBody } from "../../contract/wire.ts";
import { commandsFor } from "./command-text.ts";
import { follow } from "./follow.ts";
import { type Grammar, grammarOf } from "./grammar.ts";
import { callInteractively } from "./interactive-call.ts";
import { catchCtrlC } from "./interrupt.ts";
import { writeOutput } from "./output.ts";
import { type Invocation, parse } from "./parse.ts";
import { withFilesRead } from "./read-files.ts";
import { type NextCommands, renderError, renderResult, retryFlag, unknownOutcomeAdvice } from "./render.ts";
import { withKey, withRetryKey } from "./retry-key.ts";
import { sanitize, sanitizedJson } from "./sanitize.ts";
import { cannotWrite, checkOutput } from "./save.ts";
import { Terminal } from "./terminal.ts";

/** The options of `runCli`. */
export interface CliOptions {
  /** What a person types to start the program. Usage lines and suggested commands begin with it, unquoted. */
  name: string;
  /** The arguments after the program's name. */
  argv: readonly string[];
  /** The caller. */
  auth?: AuthInfo;
}

/** The exit codes. */
export const EXIT = { done: 0, refused: 1, usage: 2, incomplete: 3, interrupted: 130 } as const;

/**
 * Runs one command on this process's streams, and returns the exit code once all output is flushed. It never
 * ends the process.
 *
 * - 0: the call succeeded.
 * - 1: the call was refused or failed. In a bulk call, one refused record is enough.
 * - 2: the command line has a mistake.
 * - 3: the call succeeded, but writing its output or waiting for its job failed.
 * - 130: the call was interrupted by Ctrl-C.
 *
 * @example
 * ```ts
 * import process from "node:process";
 * import type { Kit } from "@afford/chat-kit";
 * import { runCli } from "@afford/chat-kit/cli";
 *
 * declare const kit: Kit;
 *
 * const auth = { token: process.env.EXPENSES_TOKEN };
 * process.exitCode = await runCli(kit, { name: "expenses", argv: process.argv.slice(2), auth });
 * ```
 */
export async function runCli(kit: Kit, options: CliOptions): Promise<number> {
  const terminal = new Terminal();
  const worker = startMemoryWorker(kit);
  try {
    return await run(kit, options, terminal);
  } catch (thrown) {
    await terminal.printToStderr(renderError(toChatKitError(thrown), undefined, []));
    return EXIT.refused;
  } finally {
    await worker?.stop();
    terminal.close();
  }
}

async function run(kit: Kit, { name, argv, auth }: CliOptions, terminal: Terminal): Promise<number> {
  const grammar = grammarOf(await visibleCapabilities(kit, auth));
  const next: NextCommands = (actions) => commandsFor(name, grammar, actions);
  const parsed = await readCommandLine(name, grammar, argv, terminal);
  if (typeof parsed === "number") return parsed;

  const { args, key } = parsed.syntax.info.read_only
    ? { args: parsed.args, key: undefined }
    : withKey(parsed.args);
  const { signal, release } = catchCtrlC(
    terminal,
    parsed.json,
    key && `If you try again, add ${retryFlag(key)}`,
  );
  const context = { auth, terminal, signal, json: parsed.json };
  let result: CallResult;
  let failure: ChatKitError | undefined;
  try {
    result = await callInteractively(kit, { ...parsed, args }, context);
    if ("items" in result && result.refused) {
      result = { ...result, refused: result.refused.map((one) => ({ ...one, ...withRetryKey(one, key) })) };
    }
    if (parsed.syntax.follows && !parsed.noWait) {
      ({ record: result, failure } = await follow(kit, result as Envelope, context));
    }
  } catch (thrown) {
    await terminal.printToStderr(
      refusalText(withRetryKey(toChatKitError(thrown).toJSON(), key), parsed, next),
    );
    return signal.aborted ? EXIT.interrupted : EXIT.refused;
  } finally {
    release();
  }
  const code = await outputResult(result, parsed, next, terminal);
  if (!failure) return code;
  await terminal.printToStderr(stoppedWaitingText(failure, parsed));
  return signal.aborted ? EXIT.interrupted : EXIT.incomplete;
}

/** The call that a command line asks for. For help or a mistake, it prints that and returns the exit code. */
export async function readCommandLine(
  name: string,
  grammar: Grammar,
  argv: readonly string[],
  terminal: Terminal,
): Promise<Invocation | number> {
  const parsed = parse(name, grammar, argv);
  if ("text" in parsed) {
    await (parsed.isError ? terminal.printToStderr(parsed.text) : terminal.print(parsed.text));
    return parsed.isError ? EXIT.usage : EXIT.done;
  }
  try {
    if (parsed.output !== undefined) await checkOutput(parsed.output);
  } catch (error) {
    await terminal.printToStderr(cannotWrite(parsed.output!, error));
    return EXIT.usage;
  }
  try {
    return { ...parsed, args: await withFilesRead(parsed), typed: parsed.args };
  } catch (error) {
    await terminal.printToStderr(`${sanitize((error as Error).message)}\n`);
    return EXIT.usage;
  }
}

/** The commands to offer. */
async function visibleCapabilities(kit: Kit, auth: AuthInfo | undefined): Promise<CapabilityInfo[]> {
  try {
    return await kit.listFor(auth);
  } catch (thrown) {
    // Help has to work before sign-in. The pipeline still refuses each call.
    const error = toChatKitError(thrown);
    if (error.code === "UNAUTHENTICATED") return kit.list();
    throw error;
  }
}

function refusalText(
  { error }: ErrorBody,
  { json, syntax, typed = {} }: Invocation,
  next: NextCommands,
): string {
  if (json) return `${sanitizedJson({ error })}\n`;
  const advice = confirmationOf(error)
    ? "Nothing was changed. To agree, add --yes or run the next command."
    : error.details?.outcome === "unknown" && !syntax.info.read_only
    ? unknownOutcomeAdvice(error)
    : undefined;
  return renderError(error, advice, next(withFilesOf(error, typed).allowed_next_actions));
}

function stoppedWaitingText(error: ChatKitError, { json }: Invocation): string {
  if (json) return `${sanitizedJson(error.toJSON())}\n`;
  return renderError(
    error,
    "The call succeeded, but the program has stopped waiting. The job may still be running.",
    [],
  );
}

/** Saves the attachments of a successful call, prints its result, and returns the exit code. */
async function outputResult(
  result: CallResult,
  parsed: Invocation,
  next: NextCommands,
  terminal: Terminal,
): Promise<number> {
  const output = {
    result,
    files: () => "items" in result ? [] : result.attachments ?? [],
    render: (saved: boolean) => renderResult(result, next, saved),
  };
  if (!await writeOutput(output, parsed, terminal)) return EXIT.incomplete;
  return "items" in result && result.refused?.length ? EXIT.refused : EXIT.done;
}
