import { isWebLink } from "../../app/environment.ts";
import { type Child, h } from "./dom.ts";
import { type Entry, type RenderContext, schemaFor } from "./schemas.ts";

const ISO_DATE = /^\d{4}-\d\d-\d\d(T\d\d:\d\d(:[\d.]+)?(Z|[+-]\d\d:\d\d))?$/;
const NOT_A_QUANTITY = /(^|_)(id|year|zip|code|port|number)$|[a-z](Id|Year|Code|Number)$/;

/** Whether a value takes one line. */
export function isScalar(value: unknown): boolean {
  return typeof value !== "object" || value === null;
}

/** A string, number, boolean or null, as a person reads it. */
export function scalar({ key, value, context }: Entry): Child {
  const { enum: choices, format, type } = schemaFor(value, context);
  if (value === null || value === undefined || value === "") return h("span", { class: "quiet" }, "—");
  if (typeof value === "boolean") return h("span", { class: value ? "yes" : "quiet" }, value ? "Yes" : "No");
  if (typeof value === "number") return number(key, value, context);
  const text = String(value);
  if (choices) return word(text);
  if (isWebLink(text)) return link(text, context);
  // Where the schema says plain text, what looks like a date is still somebody's own words.
  return (format || !type) && ISO_DATE.test(text) && dateTime(text, context) || text;
}

/** A name from code, such as a state. The style sheet capitalizes it. */
export function word(name: string): HTMLElement {
  return h("span", { class: "word" }, name.replaceAll("_", " "));
}

/** Formats with the host's locale, or the browser's where the host's is no valid one. */
function localized(format: (locale?: string, timeZone?: string) => string, { host }: RenderContext): string {
  try {
    return format(host.locale, host.timeZone);
  } catch {
    return format();
  }
}

function number(key: string, value: number, context: RenderContext): Child {
  const options = { maximumSignificantDigits: 17, useGrouping: !NOT_A_QUANTITY.test(key) };
  return localized((locale) => value.toLocaleString(locale, options), context);
}

function dateTime(text: string, context: RenderContext): Child {
  const date = new Date(text);
  if (Number.isNaN(+date)) return undefined;
  // A date with no time is the same day everywhere.
  const shown = localized(
    (locale, timeZone) =>
      date.toLocaleString(locale, {
        dateStyle: "medium",
        ...text.includes("T") ? { timeStyle: "short", timeZone } : { timeZone: "UTC" },
      }),
    context,
  );
  return h("time", { datetime: text, title: text }, shown);
}

function link(href: string, { openLink }: RenderContext): Child {
  function onclick(event: Event): void {
    event.preventDefault();
    event.stopPropagation();
    openLink(href);
  }
  return h("a", { href, rel: "noopener noreferrer", onclick }, href);
}

const TONES = {
  bad: /fail|reject|error|denied|declin|block|overdue|unpaid/,
  plain: /^(un|in(?!_)|not_|dis)|draft|cancel|archiv|closed|expired/,
  good: /paid|done|complet|succe|active|confirmed|publish|resolved|deliver|finish|ready/,
  waiting: /pending|submit|queue|wait|review|request|hold/,
};

/** A state as a badge. Its colour is a guess from its name, so the name is always there too. */
export function badge(state: string): HTMLElement {
  const tone = Object.entries(TONES).find(([, names]) => names.test(state))?.[0] ?? "moving";
  return h("span", { class: `badge ${tone}` }, word(state));
}
