import type { Reads } from "../../runtime/reads.ts";
import type { CardState, EnvelopeStore, Transport } from "../../runtime/state.ts";
import type { Action } from "../../../contract/wire.ts";
import type { Flow } from "./flow.ts";
import type { Locale } from "./locale/locale.ts";

/** What a web page adds to a card. */
export interface PageLinks {
  /** Returns the URL fragment of the page that shows a read's result. */
  addressOf(read: Action): string | undefined;
  /** Goes back through the browser's history. */
  back(): void;
  /** Sets the title of the browser's tab. */
  setTitle(title: string | undefined): void;
}

/** What every part of the card may use. */
export interface CardContext extends Locale {
  store: EnvelopeStore;
  /** The store's latest snapshot. */
  state: CardState;
  transport: Transport;
  reads: Reads;
  flow: Flow;
  /** Undefined in a chat. */
  page?: PageLinks;
  /** Draws the card again, at once. */
  redraw(): void;
}

/** The one card of this page. `mount` fills it in, and keeps it up to date. */
export const card = {} as CardContext;

/** Returns one of the card's own texts, in the person's language. */
export const say: Locale["say"] = (name, values) => card.say(name, values);
