import { toJson } from "../../base/json.ts";
import { pick } from "../../base/objects.ts";
import { withoutPath } from "../../schema/field-paths.ts";
import type { Call, Loaded } from "../call/call.ts";
import { callerName, idScopeOf } from "../call/identity.ts";
import { ChatKitError } from "../contract/error.ts";
import { AUTO_KEY } from "../contract/kit.ts";
import type { Action } from "../contract/wire.ts";
import { volatilePaths } from "../declare/field-hints.ts";
import { digest } from "../once/digest.ts";
import { actionFor } from "../results/next-actions.ts";

// The token is not a secret, so 128 bits are enough, and a model copies them more reliably.
const TOKEN_LENGTH = 32;

/** Asks for confirmation, unless the call has the token for these arguments and this record as it stands. */
export async function confirm(call: Call, record: Loaded | undefined): Promise<void> {
  const { operation, own, key } = call;
  const token = await confirmToken(call, record);
  if (own.confirm_token === token) return;

  const wording = operation.declared.confirm;
  const question = typeof wording === "function"
    ? await wording(call.input, record?.current)
    : String(wording);
  const args = toJson({
    id: record?.id,
    ...call.args,
    ...pick(own, ["idempotency_key"]),
    ...key?.isAuto && { [AUTO_KEY]: key.value },
    ...own.if_version && { if_version: record?.current.version },
    confirm_token: token,
  }) as Action["args"];
  const reason = `The ${record ? "record" : "caller"} or the arguments changed after the last question.`;
  throw new ChatKitError("CONFIRMATION_REQUIRED", question, {
    details: own.confirm_token?.length === TOKEN_LENGTH ? { changed: true, reason } : undefined,
    allowed_next_actions: [actionFor(operation, args)],
  });
}

/** A digest of the arguments, and of the record as the caller sees it or, with no record, of the caller's name. */
async function confirmToken(call: Call, record: Loaded | undefined): Promise<string> {
  const { operation: { view, info, type }, principal } = call;
  const subject = record
    ? [
      record.current.state,
      String(record.current.version),
      volatilePaths(info.fields).reduce(withoutPath, await view.parse(record.current.view)),
    ]
    : callerName(call.runtime.hooks, principal);
  return digest("confirm", info.name, idScopeOf(type, principal), record?.id, call.args, subject).slice(
    0,
    TOKEN_LENGTH,
  );
}
