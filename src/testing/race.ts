import { ChatKitError } from "../contract/error.ts";
import { type CallResult, type ErrorBody, isCallResult } from "../contract/wire.ts";
import { isRefusal, isSuccess, type ToolResult } from "./results.ts";

const NOT_A_RESULT = "Cannot run the race: a call returned neither an envelope nor an error; " +
  "return the result of `kit.call` or `client.call`";

/** How a race ended. */
export interface RaceOutcome<Result = CallResult> {
  /** The calls that ran. For a write that happens once, there is one. */
  won: Result[];
  /** The calls that were given an earlier call's stored result. */
  replayed: Result[];
  /** The calls that were refused. */
  refused: ErrorBody["error"][];
}

/**
 * Starts `count` calls at once, on a kit or a test client, and groups them by how they ended.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import type { Kit } from "@afford/chat-kit";
 * import { race } from "@afford/chat-kit/testing";
 *
 * declare const kit: Kit;
 *
 * const { won } = await race(20, () => kit.call("expense_approve", { id: "e5" }, { token: "manager" }));
 * assert.equal(won.length, 1);
 * ```
 */
export async function race<Result extends CallResult | ToolResult>(
  count: number,
  call: (index: number) => Promise<Result>,
): Promise<RaceOutcome<Result extends CallResult ? Result : CallResult>> {
  const outcome: RaceOutcome = { won: [], replayed: [], refused: [] };
  function succeeded(result: CallResult): void {
    outcome["replayed" in result && result.replayed ? "replayed" : "won"].push(result);
  }

  for (const settled of await Promise.allSettled(Array.from({ length: count }, (_, index) => call(index)))) {
    if (settled.status === "rejected") {
      if (!ChatKitError.is(settled.reason)) throw settled.reason;
      outcome.refused.push(settled.reason.toJSON().error);
    } else if (isCallResult(settled.value)) succeeded(settled.value);
    else if (isRefusal(settled.value)) outcome.refused.push(settled.value.structuredContent.error);
    else if (isSuccess(settled.value)) succeeded(settled.value.structuredContent);
    else throw new TypeError(NOT_A_RESULT);
  }
  // A kit's results are kept as they are, so they still have the type that `call` gave them.
  return outcome as RaceOutcome<Result extends CallResult ? Result : CallResult>;
}
