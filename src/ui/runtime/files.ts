import { encodeFile, mapFiles, mapFilesLater, withFilesOf } from "../../contract/files.ts";
import type { Action } from "../../contract/wire.ts";
import type { Outcome } from "./outcome.ts";

/** Sends a call with each File as JSON. The kit leaves files out of a question's next action, so they are put back. */
export async function sendWithFiles(
  call: Action,
  send: (call: Action) => Promise<Outcome>,
): Promise<Outcome> {
  let { args } = call;
  try {
    let hasFile = false;
    mapFiles(args, undefined, () => hasFile = true);
    if (hasFile) {
      args = await mapFilesLater(args, undefined, (file) => encodeFile(file as File)) as Action["args"];
    }
  } catch {
    return { error: { code: "INVALID_INPUT", message: "The arguments could not be read." } };
  }
  const outcome = await send({ ...call, args });
  return outcome.error ? { error: withFilesOf(outcome.error, args) } : outcome;
}
