import type { HostContext } from "../../../runtime/state.ts";
import { type CardMessages, ENGLISH, type MessageName } from "../../messages.ts";

/** The person's language, number format and time zone. */
export interface Locale {
  /** For numbers and dates, such as `de-AT`. */
  tag: string;
  timeZone: string;
  /** The language of the card's own words. */
  language: string;
  /** Returns one of the card's own texts, with its placeholders filled in. */
  say(name: MessageName, values?: Record<string, string | number>): string;
}

/** The browser's own time zone. */
export const BROWSER_ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Uses the chat app's locale and time zone, or the browser's if the chat app sends none that is valid. */
export function localeOf(host: HostContext, messages: CardMessages): Locale {
  const tag = attempt(() => Intl.getCanonicalLocales(host.locale?.replaceAll("_", "-"))[0]) ??
    attempt(() => Intl.getCanonicalLocales(navigator.language)[0]) ?? "en";
  const timeZone =
    attempt(() => new Intl.DateTimeFormat(tag, { timeZone: host.timeZone }).resolvedOptions().timeZone) ??
      BROWSER_ZONE;
  // From the least specific to the most: de-AT gives en, de and de-at.
  const parts = tag.toLowerCase().split("-");
  const languages = ["en", ...parts.map((_, end) => parts.slice(0, end + 1).join("-"))];
  const texts: typeof ENGLISH = Object.assign(
    {},
    ENGLISH,
    ...languages.map((language) => messages[language]),
  );
  return {
    tag,
    timeZone,
    language: languages.findLast((language) => messages[language]) ?? "en",
    say: (name, values = {}) =>
      texts[name].replace(/\{(\w+)\}/g, (_, key) => values[key].toLocaleString(tag)),
  };
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
