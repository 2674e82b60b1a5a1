import { fromBase64 } from "../../base/base64.ts";
import { fieldsOf } from "../../base/objects.ts";
import type { Action } from "../../contract/wire.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { watchVisibility } from "./frame.ts";
import type { Outcome } from "./outcome.ts";
import type { CardCommands, HostContext, Transport } from "./state.ts";

/** The events that a chat app sends to a store. */
export interface ChatAppEvents {
  /** The chat app's context, or the list of known capabilities, has changed. */
  changed(host: HostContext): void;
  /** The call that the card was shown for has ended. */
  ended(outcome: Outcome, call: Action): void;
  /** The card has been reloaded. `read` fetches what it showed before. */
  resumed(read: Action): void;
  /** No result has come yet. The call may still be running, or the chat app may never send its result. */
  late(call: Action, mayBeRunning: boolean): void;
  /** The result is so late that the call can't still be running. */
  gaveUp(): void;
  closed(): void;
}

/** What a store needs from the chat app or the web page that it runs in, apart from making calls. */
export interface Environment extends Pick<CardCommands, "ask" | "openLink" | "download"> {
  listen?(events: ChatAppEvents): void;
  /** Reports whether the person can see the card, whenever that may have changed. Returns a function that stops. */
  watchView(report: (isInView: boolean) => void): () => void;
  /** Whether the server has said that its tools are grouped. */
  isGrouped?(): boolean;
  /** Tells the model what the card shows, and saves the read that restores the card after a reload. */
  report?(text: string, read: Action | undefined): void;
}

/** Where `hostTransport` keeps its environment, which is not part of the public contract. */
export const ENVIRONMENT: unique symbol = Symbol();

/** Returns the environment of a transport: its chat app, or else an ordinary web page. */
export function environmentOf(transport: Transport): Environment {
  return (transport as { [ENVIRONMENT]?: Environment })[ENVIRONMENT] ?? WEB_PAGE;
}

/** Returns the tool whose call the card is shown for, if the chat app has named it. */
export function toolOf(host: HostContext): { name?: string; outputSchema?: JsonSchema } {
  return fieldsOf(fieldsOf(host.toolInfo).tool);
}

/** Whether the whole text is an http or https URL. */
export function isWebLink(text: string): boolean {
  return /^https?:\/\/[^\s/]\S*$/i.test(text);
}

const WEB_PAGE: Environment = {
  // A store also runs where there is no page, as in a test or on a server.
  watchView: (report) => globalThis.document ? watchVisibility(report) : () => {},
  ask: () => Promise.resolve(false),
  openLink(url): Promise<boolean> {
    open(url, "_blank", "noopener,noreferrer");
    return Promise.resolve(true);
  },
  download({ base64, name }): Promise<boolean> {
    // If the blob kept its real type, a user's HTML file could be opened as a page of this origin.
    const href = URL.createObjectURL(new Blob([fromBase64(base64)], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: name ?? "download" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    return Promise.resolve(true);
  },
};
