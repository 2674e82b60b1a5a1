import { parseJson } from "../../../base/json.ts";
import type { CapabilityInfo } from "../../../contract/kit.ts";
import type { Envelope } from "../../../contract/wire.ts";
import type { CallerChoice, Entry, Loaded, ToolList } from "../wire.ts";

/** An entry, with what only the page knows of it. */
export interface ShownEntry extends Entry {
  /** Whom its card acts as. */
  choice: CallerChoice;
  /** The last thing that its card told the model. */
  told?: string;
}

/** What a tab keeps when the browser loads the page again. */
interface Kept {
  caller?: CallerChoice;
  capability?: string;
  /** The arguments, as JSON text. */
  json: string;
  /** The record that the arguments were filled in from, as it was then. */
  prefilled?: Envelope;
  isRaw: boolean;
  keyed: boolean;
  theme: "light" | "dark";
  width: "phone" | "wide";
}

/** Everything that the page draws, except for the form's draft. */
export interface State extends Kept {
  loaded?: Loaded;
  /** How many times the page has connected. Each run of the module may have other cards. */
  runs: number;
  isConnected: boolean;
  toolList?: ToolList;
  /** Newest first. */
  entries: ShownEntry[];
  selected?: ShownEntry;
  /** The record that the diagram marks. */
  record?: Envelope;
  isSending: boolean;
  /** Why the form's last call was not made, or got no response. */
  formError?: string;
}

const STORAGE_KEY = "chat-kit-workbench";

/** The page's one state. Whoever changes it calls `card.redraw`. */
export const state: State = {
  json: "{}",
  isRaw: false,
  keyed: false,
  theme: matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light",
  width: "wide",
  ...parseJson(sessionStorage.getItem(STORAGE_KEY) ?? "{}") as Partial<Kept>,
  runs: 0,
  isConnected: false,
  entries: [],
  isSending: false,
};

/** Stores the author's choices for this tab. */
export function keep(): void {
  const { caller, capability, prefilled, isRaw, keyed, theme, width } = state;
  // Arguments with a file may not fit in the tab's storage.
  const json = state.json.length < 1_000_000 ? state.json : "{}";
  sessionStorage.setItem(
    STORAGE_KEY,
    JSON.stringify({ caller, capability, json, prefilled, isRaw, keyed, theme, width }),
  );
}

/** Every capability of the kit. */
export function capabilities(): CapabilityInfo[] {
  return state.loaded?.overview?.capabilities ?? [];
}

/** A capability by name. */
export function infoOf(name: string | undefined): CapabilityInfo | undefined {
  return capabilities().find((info) => info.name === name);
}
