import type { CallResult } from "../../contract/wire.ts";
import { type AppInfo, hostTransport } from "./host-transport.ts";
import type { CardCommands, CardState, EnvelopeStore } from "./state.ts";
import { createEnvelopeStore } from "./store.ts";

/** The options of `createFragment`. */
export interface FragmentOptions<Result = CallResult> extends AppInfo {
  /** Draws the card. It is called at once, and after each change. */
  render(card: CardState<Result> & CardCommands): void;
}

/**
 * Connects a card of your own to the chat app that shows it, and calls `render` after each change.
 *
 * @example
 * ```ts
 * import type { Envelope } from "@afford/chat-kit";
 * import { createFragment } from "@afford/chat-kit/app";
 *
 * createFragment<Envelope<{ subject: string }>>({
 *   name: "ticket",
 *   version: "1.0.0",
 *   render({ envelope, error }) {
 *     document.body.textContent = error?.message ?? envelope?.data.subject ?? "Loading";
 *   },
 * });
 * ```
 */
export function createFragment<Result extends CallResult = CallResult>(
  options: FragmentOptions<Result>,
): EnvelopeStore<Result> {
  const store = createEnvelopeStore<Result>(hostTransport(options));
  function draw(): void {
    try {
      options.render({ ...store, ...store.getSnapshot() });
    } catch (error) {
      reportError(error); // an error in `render` must not leave an action pending for ever
    }
  }
  store.subscribe(draw);
  draw();
  return store;
}
