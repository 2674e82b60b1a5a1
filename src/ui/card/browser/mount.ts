import { type ComponentChildren, render } from "preact";
import { createReads } from "../../runtime/reads.ts";
import type { CardMessages } from "../messages.ts";
import { shownRefusal } from "./alerts.tsx";
import { card, type CardContext } from "./context.ts";
import { createFlow } from "./flow.ts";
import { keepingFocus, reveal, watchFocus } from "./focus.ts";
import { localeOf } from "./locale/locale.ts";

/** The element that the card is drawn in. Its data attributes hold the author's options. */
export const main = document.querySelector("main")!;

const messages: CardMessages = JSON.parse(main.dataset.messages ?? "{}");

/** Draws the card, now and after each change. */
export function mount(
  given: Pick<CardContext, "store" | "transport" | "page">,
  content: () => ComponentChildren,
): void {
  const { store, transport, page } = given;
  const flow = createFlow(store, redraw);
  let revealed: unknown;

  function redraw(): void {
    const state = store.getSnapshot();
    if (state.host !== card.state?.host) {
      const { language } = Object.assign(card, localeOf(state.host, messages));
      Object.assign(document.documentElement, {
        lang: language,
        dir: /^(ar|fa|he|ur)\b/.test(language) ? "rtl" : "",
      });
    }
    card.state = state;
    document.body.className = state.pending || flow.form?.isChecking ? "busy" : "";
    // A page restores its own scroll position.
    keepingFocus(() => render(content(), main), !page);
    const refusal = shownRefusal();
    if (refusal && refusal !== revealed) reveal(main.querySelector("[role=alert]"));
    revealed = refusal;
  }

  Object.assign(card, given, { flow, redraw, reads: createReads(transport) });
  watchFocus();
  // Escape also cancels the composition of a character in an input method. The card must ignore that Escape.
  addEventListener("keydown", ({ key, isComposing }) => key === "Escape" && !isComposing && flow.escape());
  redraw();
}
