import type { Action, CallResult } from "../../contract/wire.ts";
import { isNamed } from "./names.ts";
import { resultFields } from "./outcome.ts";

const FIRST_MS = 1000;
const LONGEST_MS = 15_000;

/**
 * Returns the query that a result asks the card to repeat. A `wait` also has the intent `poll`, but is
 * handled in following.ts.
 */
export function pollOf(result: CallResult | undefined): Action | undefined {
  return result?.allowed_next_actions.find((action) => action.intent === "poll" && !isWait(action, result));
}

/** Whether an action is the wait that a record offers. */
export function isWait(action: Action, record: CallResult): boolean {
  return !!resultFields(record).stamp && isNamed(action, "wait");
}

/**
 * Returns a function to call with the result that is shown. While that result offers a poll, `run` is called
 * with it, one call at a time and with growing pauses. The pause is reset when the state changes.
 */
export function createPoller(
  run: (action: Action) => Promise<void>,
): (shown: CallResult | undefined) => void {
  let latest: CallResult | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let running = false;
  let pollKey = "";
  let pause = FIRST_MS;

  function update(shown: CallResult | undefined): void {
    const action = pollOf(latest = shown);
    const key = action ? JSON.stringify([action.capability, action.args.id, resultFields(shown).state]) : "";
    if (key !== pollKey) {
      clearTimeout(timer);
      [timer, pollKey, pause] = [undefined, key, FIRST_MS];
    }
    if (action && !running) timer ??= setTimeout(poll, pause);
  }

  async function poll(): Promise<void> {
    [timer, running, pause] = [undefined, true, Math.min(pause * 1.5, LONGEST_MS)];
    await run(pollOf(latest)!);
    running = false;
    update(latest);
  }
  return update;
}
