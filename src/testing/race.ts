import { ChatKitError, type ErrorBody } from "../core/contract/error.ts";
import { type CallResult, isCallResult } from "../core/contract/wire.ts";
import { isRefusal, isSuccess, type ToolResult } from "./results.ts";

/** How a race ended. */
export interface RaceOutcome {
  /** The calls that ran. For a write that happens once, there is one. */
  won: CallResult[];
  /** The calls that were given a stored answer. */
  replayed: CallResult[];
  /** The calls that were refused. */
  refused: ErrorBody["error"][];
}

/** Starts `count` calls at once, of a kit or a test client, and sorts their answers. */
export async function race(
  count: number,
  call: (index: number) => Promise<CallResult | ToolResult>,
): Promise<RaceOutcome> {
  const outcome: RaceOutcome = { won: [], replayed: [], refused: [] };
  const succeeded = (result: CallResult): number =>
    outcome["replayed" in result && result.replayed ? "replayed" : "won"].push(result);

  for (const settled of await Promise.allSettled(Array.from({ length: count }, (_, index) => call(index)))) {
    if (settled.status === "rejected") {
      if (!ChatKitError.is(settled.reason)) throw settled.reason;
      outcome.refused.push(settled.reason.toJSON().error);
    } else if (isCallResult(settled.value)) succeeded(settled.value);
    else if (isRefusal(settled.value)) outcome.refused.push(settled.value.structuredContent.error);
    else if (isSuccess(settled.value)) succeeded(settled.value.structuredContent);
    else throw new TypeError("Cannot judge the race: a call answered with neither an envelope nor an error");
  }
  return outcome;
}
