import { quote } from "../../base/text.ts";
import type { Call } from "../call.ts";
import { ChatKitError } from "../contract/error.ts";
import { asName } from "./access.ts";

/** Loads the call's record. One that the caller may not see is the same as none. */
export async function load(call: Call): Promise<void> {
  call.step = "load";
  const { name, hooks } = call.operation.record!;
  const current = await hooks.load(call.id!, { ctx: call.runtime.hooks.ctx, principal: call.principal });
  if (current == null) {
    throw new ChatKitError("NOT_FOUND", `There is no ${name} with the id ${quote(call.id!)}`);
  }
  if (typeof current.state !== "string") {
    throw new TypeError(`The \`load\` of "${name}" must return { state, view }, or null`);
  }
  call.id = asName(current.id) ?? call.id;
  call.current = current;
}
