import { toJson } from "../../base/json.ts";
import { pick } from "../../base/objects.ts";
import { withoutPath } from "../../schema/field-paths.ts";
import type { Call } from "../call.ts";
import { ChatKitError } from "../contract/error.ts";
import { AUTO_KEY } from "../contract/kit.ts";
import { volatilePaths } from "../declare/field-hints.ts";
import { digest } from "../once/digest.ts";
import { callerOf, scopeOf } from "./access.ts";
import { actionFor } from "./next-actions.ts";

// The token is not a secret, so 128 bits are enough, and a model copies them more reliably.
const TOKEN_LENGTH = 32;

/** Asks for confirmation, unless the call has the token for these arguments and this record as it stands. */
export async function confirm(call: Call): Promise<void> {
  const { operation, current, id, own } = call;
  const token = digest("confirm", call.name, scopeOf(call), id, call.args, await subjectOf(call))
    .slice(0, TOKEN_LENGTH);
  if (own.confirm_token === token) return;

  const wording = operation.declared.confirm!;
  const question = typeof wording === "string" ? wording : await wording(call.input, current);
  const args = toJson({
    id,
    ...call.args,
    ...pick(own, ["idempotency_key"]),
    ...call.hasAutoKey && { [AUTO_KEY]: call.idempotencyKey },
    ...own.if_version && { if_version: current?.version },
    confirm_token: token,
  }) as Record<string, unknown>;
  const reason = `The ${current ? "record" : "caller"} or the arguments changed after the last question.`;
  throw new ChatKitError("CONFIRMATION_REQUIRED", question, {
    details: own.confirm_token?.length === TOKEN_LENGTH ? { changed: true, reason } : undefined,
    allowed_next_actions: [actionFor(operation, args)],
  });
}

/** What a token is tied to beside the arguments: the record as the caller sees it or, with none, the caller. */
async function subjectOf(call: Call): Promise<unknown> {
  const { current, operation: { view, info } } = call;
  if (!current) return callerOf(call);
  const seen = volatilePaths(info.fields).reduce(withoutPath, await view.parse(current.view));
  return [current.state, String(current.version), seen];
}
