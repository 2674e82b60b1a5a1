import { quote } from "../../base/text.ts";
import type { Caller, Loaded, Target } from "../call/call.ts";
import { asName } from "../call/identity.ts";
import { ChatKitError } from "../contract/error.ts";

/** Loads a record. One that the caller may not see is the same as none. */
export async function load({ runtime, trace, principal }: Caller, { type, id }: Target): Promise<Loaded> {
  trace.step = "load";
  const current = await type.hooks.load(id, { ctx: runtime.hooks.ctx, principal });
  if (current == null) {
    throw new ChatKitError("NOT_FOUND", `There is no ${type.name} with the id ${quote(id)}`);
  }
  if (typeof current.state !== "string") {
    throw new TypeError(`The \`load\` of "${type.name}" must return { state, view }, or null`);
  }
  return { type, id: asName(current.id) ?? id, current };
}
