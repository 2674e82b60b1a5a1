import { type ChatKitError, confirmationOf, toChatKitError } from "../core/contract/error.ts";
import type { AuthInfo, CapabilityInfo, Kit } from "../core/contract/kit.ts";
import type { CallResult, Envelope } from "../core/contract/wire.ts";
import { commandsFor } from "./command-text.ts";
import { follow } from "./follow.ts";
import { type Grammar, grammarOf } from "./grammar.ts";
import { callInteractively } from "./interactive-call.ts";
import { catchCtrlC } from "./interrupt.ts";
import { writeOutput } from "./output.ts";
import { type Invocation, parse } from "./parse.ts";
import { type NextCommands, renderError, renderResult } from "./render.ts";
import { sanitizedJson } from "./sanitize.ts";
import { cannotWrite, checkOutput } from "./save.ts";
import { Terminal } from "./terminal.ts";

/** How a kit is run as a command line. */
export interface CliOptions {
  /** What a person types to start the program. It begins the usage line and each next command, as it is. */
  name: string;
  /** The arguments after the program's name. */
  argv: readonly string[];
  /** The caller. */
  auth?: AuthInfo;
}

/** The exit codes. */
export const EXIT = { done: 0, refused: 1, usage: 2, incomplete: 3, interrupted: 130 } as const;

/**
 * Runs one command on this process's streams, and returns the exit code once all output has left: 0 for a
 * success, 1 for a refusal (of any record, in a bulk call), 2 for a mistake in the command line, 3 for a
 * success whose output could not be written or whose end could not be awaited, and 130 after Ctrl-C. It never ends the process.
 */
export async function runCli(kit: Kit, options: CliOptions): Promise<number> {
  const terminal = new Terminal();
  try {
    return await run(kit, options, terminal);
  } catch (thrown) {
    await terminal.printToStderr(renderError(toChatKitError(thrown), undefined, []));
    return EXIT.refused;
  } finally {
    terminal.close();
  }
}

async function run(kit: Kit, { name, argv, auth }: CliOptions, terminal: Terminal): Promise<number> {
  const grammar = grammarOf(await visibleCapabilities(kit, auth));
  const next: NextCommands = (actions) => commandsFor(name, grammar, actions);
  const parsed = await readCommandLine(name, grammar, argv, terminal);
  if (typeof parsed === "number") return parsed;

  const { signal, release } = catchCtrlC(terminal, parsed.json);
  const setting = { auth, terminal, signal, json: parsed.json };
  let result: CallResult;
  let failure: ChatKitError | undefined;
  try {
    result = await callInteractively(kit, parsed, setting);
    if (parsed.syntax.follows && !parsed.noWait) {
      ({ record: result, failure } = await follow(kit, result as Envelope, setting));
    }
  } catch (thrown) {
    await terminal.printToStderr(refusalText(toChatKitError(thrown), parsed, next));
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
    return parsed;
  } catch (error) {
    await terminal.printToStderr(cannotWrite(parsed.output!, error));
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

function refusalText(error: ChatKitError, { json, syntax }: Invocation, next: NextCommands): string {
  if (json) return `${sanitizedJson(error.toJSON())}\n`;
  const advice = confirmationOf(error)
    ? "Nothing was changed. To agree, add --yes or run the next command."
    : error.details?.outcome === "unknown" && !syntax.info.read_only
    ? "The change may have been made. Look before you try again."
    : undefined;
  return renderError(error, advice, next(error.allowed_next_actions));
}

function stoppedWaitingText(error: ChatKitError, { json }: Invocation): string {
  if (json) return `${sanitizedJson(error.toJSON())}\n`;
  return renderError(error, "The call succeeded, and only the wait has ended. The work may go on.", []);
}

/** Saves a success's attachments, and prints it. */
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
