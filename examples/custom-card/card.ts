// A card of your own for the scans example. Build it, and then serve it with stdio.ts:
//
//   deno bundle --platform browser --minify -o examples/custom-card/dist/card.js examples/custom-card/card.ts
import type { Envelope } from "@afford/chat-kit";
import { createFragment } from "@afford/chat-kit/app";
import type { Scan } from "../scans/scan.ts";

const $ = document.querySelector.bind(document);

function button(title: string, onclick: () => void, disabled: boolean): HTMLElement {
  return Object.assign(document.createElement("button"), { textContent: title, onclick, disabled });
}

// The store polls, refreshes a stale card and tells the model what happened, so this code only has to draw.
createFragment<Envelope<Scan>>({
  name: "scan",
  version: "1.0.0",
  render({ envelope, status, error, act, ask }) {
    $("[role=alert]")!.textContent = error?.message ?? "";
    if (!envelope) return;
    const { id, state, data, allowed_next_actions } = envelope;
    $("h1")!.textContent = `${data.file} is ${state}`;
    $("progress")!.value = data.percent;
    $("footer")!.replaceChildren(
      ...allowed_next_actions.filter(({ intent }) => intent !== "poll")
        .map((action) => button(action.title, () => act(action), status === "acting")),
      ...state === "done" ? [button("Explain", () => ask(`Explain the result of scan ${id}.`), false)] : [],
    );
  },
});
