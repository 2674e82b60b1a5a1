// A card in React, as docs/guides/cards.md has it.
import { createEnvelopeStore, hostTransport } from "@afford/chat-kit/app";
import { createElement as h, useSyncExternalStore } from "react";
import { createRoot } from "react-dom/client";

const store = createEnvelopeStore(hostTransport({ name: "trip", version: "1.0.0" }));

function Card() {
  const { envelope } = useSyncExternalStore(store.subscribe, store.getSnapshot);
  const buttons = envelope?.allowed_next_actions.map((action) =>
    h("button", { key: action.capability, onClick: () => store.act(action) }, action.title)
  );
  return h("div", null, h("h1", null, envelope?.state), buttons);
}

createRoot(document.querySelector("main")).render(h(Card));
