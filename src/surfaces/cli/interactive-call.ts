import { ChatKitError, confirmationOf, toChatKitError } from "../../contract/error.ts";
import type { AuthInfo, CallOptions, Kit } from "../../contract/kit.ts";
import type { CallResult } from "../../contract/wire.ts";
import type { Invocation } from "./parse.ts";
import { sanitizedJson } from "./sanitize.ts";
import type { Terminal } from "./terminal.ts";

/** What all the calls of one command share. */
export interface CommandContext {
  auth?: AuthInfo;
  terminal: Terminal;
  signal: AbortSignal;
  json?: boolean;
}

/** The options of a call whose progress goes to stderr. */
export function callOptionsFor(
  { terminal, signal, json }: CommandContext,
): CallOptions & Required<Pick<CallOptions, "onProgress">> {
  return {
    surface: "cli",
    signal,
    onProgress: (progress) =>
      json ? terminal.printToStderr(`${sanitizedJson({ progress })}\n`) : terminal.progress(progress),
  };
}

/** Makes a call, shows its progress, and asks for any confirmation. Rejects only with a ChatKitError. */
export async function callInteractively(
  kit: Kit,
  { syntax, args, yes }: Invocation,
  context: CommandContext,
): Promise<CallResult> {
  const { auth, terminal, signal } = context;
  const options = callOptionsFor(context);
  for (let asked = false;; asked = true) {
    try {
      return await kit.call(syntax.info.name, args, auth, options);
    } catch (thrown) {
      const error = toChatKitError(thrown);
      const confirm_token = confirmationOf(error)?.args.confirm_token;
      // A person is asked again when the record has changed. `--yes` answers once, so it can't loop.
      if (!confirm_token || signal.aborted || (yes ? asked : !terminal.interactive)) throw error;
      if (!yes && !await terminal.confirm(error.message, signal)) {
        throw new ChatKitError("FORBIDDEN", "Not confirmed, so nothing was changed", { kind: "declined" });
      }
      // Only the token is taken from the error, so that a server can't change the arguments that were typed.
      args = { ...args, confirm_token };
    }
  }
}
