import type { Reads } from "../../app/reads.ts";
import type { CardState, EnvelopeStore, Transport } from "../../app/state.ts";
import type { Action } from "../../core/contract/wire.ts";
import type { Flow } from "./flow.ts";
import type { Locale } from "./locale/locale.ts";

/** What a web page adds to a card. */
export interface PageLinks {
  /** The address of what a read shows. */
  addressOf(read: Action): string | undefined;
  /** Goes back through the browser's history. */
  back(): void;
  /** Names the browser's tab. */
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

/** One of the card's own texts. */
export const say: Locale["say"] = (name, values) => card.say(name, values);
