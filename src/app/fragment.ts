import type { CallResult } from "../core/contract/wire.ts";
import { type AppInfo, hostTransport } from "./host-transport.ts";
import type { CardCommands, CardState, EnvelopeStore } from "./state.ts";
import { createEnvelopeStore } from "./store.ts";

/** A card of your own. */
export interface FragmentOptions<Result = CallResult> extends AppInfo {
  /** Draws the card. It is called at once, and after each change. */
  render(card: CardState<Result> & CardCommands): void;
}

/** Connects this page to the MCP Apps host that frames it, and draws it on each change. */
export function createFragment<Result extends CallResult = CallResult>(
  options: FragmentOptions<Result>,
): EnvelopeStore<Result> {
  const store = createEnvelopeStore<Result>(hostTransport(options));
  function draw(): void {
    try {
      options.render({ ...store, ...store.getSnapshot() });
    } catch (error) {
      reportError(error); // a fault in drawing must not leave an action in flight for ever
    }
  }
  store.subscribe(draw);
  draw();
  return store;
}
