// The script of the workbench's page.
import { h, render } from "preact";
import { toError } from "../../../ui/runtime/outcome.ts";
import { createReads } from "../../../ui/runtime/reads.ts";
import type { Transport } from "../../../ui/runtime/state.ts";
import { createEnvelopeStore } from "../../../ui/runtime/store.ts";
import { card } from "../../../ui/card/browser/context.ts";
import { keepingFocus } from "../../../ui/card/browser/focus.ts";
import { localeOf } from "../../../ui/card/browser/locale/locale.ts";
import { addEntry, call, envelopeOf, errorOf } from "./calls.ts";
import { showRun } from "./commands.ts";
import { listen } from "./connection.ts";
import { updateFrame } from "./frame.ts";
import { Page } from "./page.tsx";
import { capabilities, keep, state } from "./state.ts";

const main = document.querySelector("main")!;

/** For the reads that a form makes by itself, such as a picker's. They are listed only if something was thrown. */
const transport: Transport = {
  list: capabilities,
  async call(capability, args) {
    const entry = await call({ capability, args, source: "lookup" });
    if (entry.errors.length) addEntry(entry);
    return envelopeOf(entry) ?? Promise.reject(toError(errorOf(entry)!));
  },
};

function redraw(): void {
  keepingFocus(() => render(<Page />, main), false);
  updateFrame();
  keep();
}

// The card's forms expect a card around them. This one shows no result.
const store = createEnvelopeStore(transport);
Object.assign(card, localeOf({}, {}), {
  store,
  state: store.getSnapshot(),
  transport,
  reads: createReads(transport),
  redraw,
});

redraw();
listen(
  (event) => {
    if ("loaded" in event) return showRun(event.loaded);
    const label = state.loaded?.overview?.callers.find((one) => one === event.entry.caller);
    addEntry({ ...event.entry, choice: label === undefined ? state.caller ?? {} : { label } });
  },
  () => {
    state.isConnected = false;
    redraw();
  },
);
