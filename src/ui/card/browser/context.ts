import type { Refusal } from "../../runtime/outcome.ts";
import type { Reads } from "../../runtime/reads.ts";
import type { CardState, EnvelopeStore, Transport } from "../../runtime/state.ts";
import type { Action } from "../../../contract/wire.ts";
import type { OpenForm } from "./draft/open-form.ts";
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

/** The state that a card has in addition to its store, and the commands that change that state. */
export interface Flow {
  /** The form that is open. */
  form?: OpenForm;
  /** Why the card did not send a form, after it checked a record that has no version. */
  conflict?: Refusal;
  /** A warning about the last write, which succeeded. */
  caveat?: string;
  /** Whether the confirmation has only just appeared. */
  isSettling?: boolean;
  /** Runs an action, or opens its form. */
  choose(action: Action): void;
  /** Runs an action without opening a form. */
  run(action: Action): Promise<void>;
  /** Sends the open form. Without arguments it only shows the errors that the form has found. */
  submit(args: Action["args"] | undefined): Promise<void>;
  /** Goes back from a confirmation to its form, or closes the form and discards what was typed. */
  cancel(): void;
  /** Like `cancel`, but what was typed is restored when the form is opened again. */
  escape(): void;
  /** Closes the form, and keeps what was typed. */
  leaveForm(): void;
  /** Whether closing the page would lose something that was typed. */
  hasUnsaved(): boolean;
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
