import { pick, toJson } from "../../schema/json.ts";
import type { Call } from "../call.ts";
import { ChatKitError } from "../contract/error.ts";
import { digest } from "../once/digest.ts";
import { scopeOf } from "./access.ts";
import { actionFor } from "./next-actions.ts";

/** Asks for confirmation, unless the call has the token for these arguments and this record as it stands. */
export async function confirm(call: Call): Promise<void> {
  const { operation, current, id } = call;
  const seen = current && [current.state, String(current.version), await operation.view.parse(current.view)];
  // Half a digest is plenty against haste, and easier for a model to copy.
  const token = digest("confirm", call.name, scopeOf(call), id, call.args, seen).slice(0, 32);
  if (call.own.confirm_token === token) return;

  const wording = operation.declared.confirm!;
  const question = typeof wording === "string" ? wording : await wording(call.input, current);
  const args = toJson({
    id,
    ...call.args,
    ...pick(call.own, ["idempotency_key"]),
    ...call.own.if_version && { if_version: current?.version },
    confirm_token: token,
  }) as Record<string, unknown>;
  throw new ChatKitError("CONFIRMATION_REQUIRED", question, {
    allowed_next_actions: [actionFor(operation, args)],
  });
}
