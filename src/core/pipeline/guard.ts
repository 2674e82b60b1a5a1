import { fieldsOf } from "../../base/objects.ts";
import type { Call, Loaded } from "../call/call.ts";
import { nameInMessages, refusalOf } from "../call/rules.ts";
import { runHook } from "../call/hooks.ts";
import { ChatKitError } from "../../contract/error.ts";
import { recordActions } from "../results/next-actions.ts";

/** Refuses a call whose input the author's `guard` does not allow. */
export async function guard(call: Call, record: Loaded | undefined): Promise<void> {
  const { operation, input, ctx, principal, trace } = call;
  trace.step = "guard";
  const context = { ctx, principal, id: record?.id, current: record?.current };
  const verdict = await runHook(call, () => operation.declared.guard?.(input, context));
  if (verdict === true) return;

  const { allowed_next_actions: instead } = fieldsOf(verdict);
  throw new ChatKitError(
    "FORBIDDEN",
    refusalOf(verdict).reason ?? `${nameInMessages(operation)} is not allowed with these arguments`,
    {
      kind: "guard",
      allowed_next_actions: Array.isArray(instead) ? instead : record && recordActions(call, record, true),
    },
  );
}
