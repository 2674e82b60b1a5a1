import type { ErrorBody } from "../core/contract/error.ts";
import type { CapabilityInfo } from "../core/contract/kit.ts";
import type { Action, Attachment, CallResult, Envelope, OpenSet } from "../core/contract/wire.ts";

/** How a card reaches a kit. Any `Kit` is one, and so is `hostTransport()`. */
export interface Transport {
  /** Runs a capability. A refusal is an error whose `toJSON()` is the error body, as `ChatKitError` is. */
  call(
    name: string,
    args: Record<string, unknown>,
    auth?: undefined,
    options?: { signal?: AbortSignal },
  ): Promise<CallResult>;
  /** The capabilities that are known so far. */
  list(): CapabilityInfo[];
}

/** What an MCP Apps host says of where the card is shown. Outside a host it is empty. */
export interface HostContext {
  /** The host's colour scheme. */
  theme?: "light" | "dark";
  /** The person's language, such as `en-GB`. */
  locale?: string;
  /** The person's time zone, such as `Europe/Paris`. */
  timeZone?: string;
  /** Anything else that the host sends. */
  [field: string]: unknown;
}

/** All that a card draws. It is a new object after each change, and only then. */
export interface CardState<Result = CallResult> {
  /** The latest result. A refusal leaves it in place. */
  envelope: Result | undefined;
  /** `loading` waits for the first result, and `empty` has none to wait for. `acting` is a call in flight. */
  status: OpenSet<"loading" | "empty" | "ready" | "acting" | "error">;
  /** The latest refusal. For CONFIRMATION_REQUIRED, act on its first action to confirm. */
  error: ErrorBody["error"] | undefined;
  /** Where the card is shown. */
  host: HostContext;
  /** The action in flight. */
  pending: Action | undefined;
  /** The call that gave `envelope`, where that is known. */
  source: Action | undefined;
  /** What `back` returns to. */
  previous: CallResult | undefined;
  /** Why `envelope` could not be kept up to date. NOT_FOUND means that its record is gone. */
  refreshError?: ErrorBody["error"];
  /** The call that the card is shown for, while its result is late and it may still be running. */
  awaited?: Action;
}

/** All that a card can do. No command rejects or needs a `this`. */
export interface CardCommands {
  /** Runs an action with the person's input, unless one is in flight. Undefined unless it succeeds. */
  act(action: Action, input?: Record<string, unknown>): Promise<CallResult | undefined>;
  /** Shows an item of a list, as it stands now. */
  open(item: Envelope): Promise<void>;
  /** Returns to `previous`. */
  back(): Promise<void>;
  /** Reads the shown record or list again in the background. A list keeps its number of pages. */
  refresh(): Promise<void>;
  /** Clears the refusal, or declines the confirmation. */
  dismiss(): void;
  /** The manifest's entry for an action, with its input schema, where that is known. */
  capabilityOf(action: Action): CapabilityInfo | undefined;
  /** Says something to the model, as the person. False where the host won't. */
  ask(text: string): Promise<boolean>;
  /** Opens an http or https link. False for any other, and where the host won't. */
  openLink(url: string): Promise<boolean>;
  /** Saves a file for the person. False where the host won't. */
  download(file: Attachment): Promise<boolean>;
}

/** A card's state, in the shape that React's `useSyncExternalStore` takes. */
export interface EnvelopeStore<Result = CallResult> extends CardCommands {
  /** Calls the listener after each change. Returns a function that unsubscribes. */
  subscribe(listener: () => void): () => void;
  /** The state. */
  getSnapshot(): CardState<Result>;
  /** Stops polling and ignores all later answers. */
  close(): void;
}
