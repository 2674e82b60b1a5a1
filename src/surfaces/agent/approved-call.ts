// The two calls behind an approval: one gets the kit's question, and one makes the write that was approved.
import { isBlank } from "../../base/json.ts";
import { argumentsObject, requireArguments } from "../../contract/arguments.ts";
import { ChatKitError, confirmationOf, toChatKitError } from "../../contract/error.ts";
import { ASK_TOKEN, type AuthInfo, AUTO_KEY, type Kit } from "../../contract/kit.ts";
import { onlyAsks, questionAlone, questionIn } from "../../contract/model/confirmation.ts";
import type { CallResult } from "../../contract/wire.ts";
import { digest } from "../../base/digest.ts";
import { type Approval, reasonFor } from "./approval-messages.ts";

/** A model's tool call, and the person whom it is made for. */
export interface ModelCall {
  name: string;
  input: unknown;
  auth: AuthInfo | undefined;
  signal?: AbortSignal;
}

/** The reason to show the person, if the kit has a question about this call. Writes nothing. */
export async function askKit(kit: Kit, { name, input, auth }: ModelCall): Promise<string | undefined> {
  // A model that only asks for the question must not have it put to the person.
  const args = onlyAsks(input) ? undefined : argumentsObject(input);
  try {
    if (args) await kit.call(name, { ...args, confirm_token: ASK_TOKEN }, auth, { surface: "agent" });
  } catch (thrown) {
    // On any other refusal the tool runs with no token, and the model reads what the kit then says.
    const { error } = toChatKitError(thrown).toJSON();
    const token = confirmationOf(error)?.args.confirm_token;
    if (token) return reasonFor(error.message, String(token));
  }
}

/** Makes a model's call. The confirmation token comes only from the approval, and no error reveals a token. */
export async function callWithApproval(
  kit: Kit,
  { name, input, auth, signal }: ModelCall,
  approval: Approval | undefined,
): Promise<CallResult> {
  const { confirm_token: _, [AUTO_KEY]: __, ...args } = requireArguments(input);
  const idempotencyKey = isBlank(args.idempotency_key) ? approval?.id : undefined;
  if (approval) args.confirm_token = approval.token ?? ASK_TOKEN;
  if (onlyAsks(input)) args.confirm_token = ASK_TOKEN;
  // A caller with no name can't own an idempotency key, so the kit falls back to this automatic key.
  if (idempotencyKey) args[AUTO_KEY] = digest("approval", approval).slice(0, 32);
  try {
    return await kit.call(name, args, auth, { surface: "agent", signal, idempotencyKey });
  } catch (thrown) {
    if (!ChatKitError.is(thrown) || thrown.code !== "CONFIRMATION_REQUIRED") throw thrown;
    if (onlyAsks(input)) {
      const question = questionIn(thrown);
      throw question ? questionAlone(question) : thrown;
    }
    throw approval?.token ? changed() : notApproved();
  }
}

function changed(): ChatKitError {
  const message = "Nothing was done, because the record changed after the person was asked. " +
    "Read it again. If the call is still wanted, repeat it, and the person will be asked again.";
  return new ChatKitError("CONFLICT", message, { kind: "changed" });
}

function notApproved(): ChatKitError {
  const message =
    "Nothing was done, because this call needs the person's approval, and none arrived with it. " +
    "If another call has just changed the record, repeat this call, and the person will be asked.";
  return new ChatKitError("FORBIDDEN", message, { kind: "not_approved" });
}
