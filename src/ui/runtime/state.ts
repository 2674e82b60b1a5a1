import type { CapabilityInfo } from "../../contract/kit.ts";
import type { Action, Attachment, CallResult, Envelope, ErrorBody, OpenSet } from "../../contract/wire.ts";

/**
 * How a card calls a kit. Any `Kit` is a transport, and `hostTransport()` returns a transport for a chat app.
 */
export interface Transport {
  /**
   * Runs a capability. For a refusal it throws an error whose `toJSON()` returns the error body, like a
   * `ChatKitError`.
   */
  call(
    name: string,
    args: Record<string, unknown>,
    auth?: undefined,
    options?: { signal?: AbortSignal },
  ): Promise<CallResult>;
  /** The capabilities that are known so far. */
  list(): CapabilityInfo[];
}

/** What the chat app says about where the card is shown. Outside a chat app, this object is empty. */
export interface HostContext {
  /** The chat app's colour scheme. */
  theme?: "light" | "dark";
  /** The person's language, such as `en-GB`. */
  locale?: string;
  /** The person's time zone, such as `Europe/Paris`. */
  timeZone?: string;
  /** Anything else that the chat app sends. */
  [field: string]: unknown;
}

/**
 * Everything that a card needs in order to draw itself. It is a new object after each change, and only then.
 */
export interface CardState<Result = CallResult> {
  /** The latest result. A refusal leaves it in place. */
  envelope: Result | undefined;
  /**
   * `loading` means that the first result has not come yet, and `empty` that no result is expected. `acting`
   * means that an action is running.
   */
  status: OpenSet<"loading" | "empty" | "ready" | "acting" | "error">;
  /** The latest refusal. For CONFIRMATION_REQUIRED, pass its first action to `act` to confirm. */
  error: ErrorBody["error"] | undefined;
  /** Where the card is shown. */
  host: HostContext;
  /** The action that is running. */
  pending: Action | undefined;
  /** The call that returned `envelope`, if it is known. */
  source: Action | undefined;
  /** The result that `back` returns to. */
  previous: CallResult | undefined;
  /** Why `envelope` could not be kept up to date. NOT_FOUND means that its record is gone. */
  refreshError?: ErrorBody["error"];
  /** The call that the card is shown for, while its result is late and it may still be running. */
  awaited?: Action;
}

/** Everything that a card can do. The commands never reject, and they can be destructured. */
export interface CardCommands {
  /**
   * Runs an action with the person's input. Resolves to undefined if the action fails, or if another is
   * already running.
   */
  act(action: Action, input?: Record<string, unknown>): Promise<CallResult | undefined>;
  /** Reads an item of a list again, and shows it. */
  open(item: Envelope): Promise<void>;
  /** Returns to `previous`. */
  back(): Promise<void>;
  /** Reads the shown record or list again in the background. A list keeps its number of pages. */
  refresh(): Promise<void>;
  /** Clears the refusal, or declines the confirmation. */
  dismiss(): void;
  /** Returns the manifest's entry for an action, with its input schema, if the card has received it. */
  capabilityOf(action: Action): CapabilityInfo | undefined;
  /** Sends a message to the model, as the person. Resolves to false if the chat app refuses. */
  ask(text: string): Promise<boolean>;
  /** Opens an http or https link. Resolves to false for any other link, or if the chat app refuses. */
  openLink(url: string): Promise<boolean>;
  /** Saves a file for the person. Resolves to false if the chat app refuses. */
  download(file: Attachment): Promise<boolean>;
}

/** A card's state, in the shape that React's `useSyncExternalStore` accepts. */
export interface EnvelopeStore<Result = CallResult> extends CardCommands {
  /** Calls the listener after each change. Returns a function that unsubscribes. */
  subscribe(listener: () => void): () => void;
  /** Returns the current state. */
  getSnapshot(): CardState<Result>;
  /** Stops polling and waiting, and ignores all later responses. */
  close(): void;
}
