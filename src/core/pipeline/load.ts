import { quote } from "../../base/text.ts";
import type { Caller, Loaded, Target } from "../call/call.ts";
import { asName } from "../call/identity.ts";
import { runHook } from "../call/run-hook.ts";
import { withNewState } from "../declare/renamed.ts";
import { ChatKitError } from "../../contract/error.ts";

/** Loads a record. One that the caller may not see is the same as none. */
export async function load(caller: Caller, target: Target): Promise<Loaded> {
  const { ctx, principal } = caller;
  const { type, id } = target;
  const current = await runHook(caller, "load", () => type.hooks.load(id, { ctx, principal }));
  if (current == null) throw notFound(target);
  if (typeof current.state !== "string") {
    throw caller.trace.blame(
      "load",
      new TypeError(`The \`load\` of "${type.name}" must return { state, view }, or null`),
    );
  }
  return { type, id: asName(current.id) ?? id, current: withNewState(type, current) };
}

/** The refusal of a record that is not there for this caller. */
export function notFound({ type, id }: Target): ChatKitError {
  return new ChatKitError("NOT_FOUND", `There is no ${type.name} with the id ${quote(id)}`);
}
