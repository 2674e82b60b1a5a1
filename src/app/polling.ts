import type { Action, CallResult } from "../core/contract/wire.ts";

const FIRST_MS = 1000;
const LONGEST_MS = 15_000;

/** The action that a result asks to have repeated. */
export function pollOf(result: CallResult | undefined): Action | undefined {
  return result?.allowed_next_actions.find(({ intent }) => intent === "poll");
}

/**
 * Returns the way to say which result is shown, if any. While it offers a poll, `run` is called with that, one
 * at a time and ever less often. The pause starts short again when the state changes.
 */
export function createPoller(
  run: (action: Action) => Promise<void>,
): (shown: CallResult | undefined) => void {
  let latest: CallResult | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let running = false;
  let standing = "";
  let pause = FIRST_MS;

  function follow(shown: CallResult | undefined): void {
    const action = pollOf(latest = shown);
    const now = action ? JSON.stringify([action.capability, action.args.id, Object(shown).state]) : "";
    if (now !== standing) {
      clearTimeout(timer);
      [timer, standing, pause] = [undefined, now, FIRST_MS];
    }
    if (action && !running) timer ??= setTimeout(poll, pause);
  }

  async function poll(): Promise<void> {
    [timer, running, pause] = [undefined, true, Math.min(pause * 1.5, LONGEST_MS)];
    await run(pollOf(latest)!);
    running = false;
    follow(latest);
  }
  return follow;
}
