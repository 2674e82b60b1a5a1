import { type ComponentChildren, h } from "preact";
import { isWebLink } from "../../../runtime/environment.ts";
import { hasCapitals } from "../../../runtime/wording.ts";
import { card, say } from "../context.ts";
import { amountOf, formatMoney, moneyOf } from "../locale/money.ts";
import { formatTime } from "../locale/times.ts";
import { Reference } from "./reference.tsx";
import { type Entry, schemaOf } from "./view.ts";

const ISO_DATE = /^\d{4}-\d\d-\d\d(T\d\d:\d\d(:[\d.]+)?(Z|[+-]\d\d:\d\d))?$/;
const NOT_A_QUANTITY = /(^|[_.])(id|year|zip|code|port|number)$|[a-z](Id|Year|Code|Number)$/;

/** Whether a value takes one line. */
export function isScalar(value: unknown): boolean {
  return typeof value !== "object" || value === null;
}

/** A string, number, boolean or null, as a person reads it. */
export function Scalar({ entry }: { entry: Entry }): ComponentChildren {
  const { tag } = card;
  const { path, value, view, holders } = entry;
  if (value == null || value === "") return <span class="quiet">—</span>;
  if (typeof value === "boolean") {
    return <span class={value ? "yes" : "quiet"}>{say(value ? "yes" : "no")}</span>;
  }

  const [hint, text] = [view.fields?.[path], String(value)];
  if (hint?.references) return <Reference resource={hint.references} id={text} />;
  const money = moneyOf(hint, holders);
  const amount = money && amountOf(value, money);
  if (amount) return formatMoney(amount, money, card);
  if (typeof value === "number") {
    return value.toLocaleString(tag, {
      maximumSignificantDigits: 17,
      useGrouping: !NOT_A_QUANTITY.test(path),
    });
  }

  const { enum: choices, format, type } = schemaOf(entry);
  if (choices) return hasCapitals(text) ? text : <Word name={text} />;
  if (isWebLink(text)) return <WebLink href={text} />;
  // If the schema says that this is plain text, it is shown as it was written, even if it looks like a date.
  return (format || !type) && ISO_DATE.test(text) ? <Time iso={text} /> : text;
}

/** An identifier, such as a state, shown as words. The style sheet capitalizes it. */
export function Word({ name }: { name: string }): ComponentChildren {
  return <span class="word">{name.replaceAll("_", " ")}</span>;
}

/** A date or a time, in the person's zone. */
export function Time({ iso }: { iso: string }): ComponentChildren {
  const shown = formatTime(iso, card);
  return shown ? <time dateTime={iso} title={iso}>{shown}</time> : iso;
}

/** A link that the chat app opens. */
export function WebLink({ href, label = href }: { href: string; label?: string }): ComponentChildren {
  function open(event: Event): void {
    event.preventDefault();
    event.stopPropagation();
    card.store.openLink(href);
  }
  return <a href={href} rel="noopener noreferrer" onClick={open}>{label}</a>;
}

const TONES = {
  bad: /fail|reject|error|denied|declin|block|overdue|unpaid/,
  plain: /^(un|in(?!_)|not_|dis)|draft|cancel|archiv|closed|expired/,
  good: /paid|done|complet|succe|active|confirmed|publish|resolved|deliver|finish|ready/,
  waiting: /pending|submit|queue|wait|review|request|hold/,
};

/** A state as a badge. Its colour is a guess from its name, so the name is always there too. */
export function Badge(
  { state, removed, live }: { state: string; removed?: boolean; live?: boolean },
): ComponentChildren {
  const tone = removed
    ? "plain"
    : Object.entries(TONES).find(([, names]) => names.test(state))?.[0] ?? "moving";
  return (
    <span class={`badge ${tone} ${live ? "live" : ""}`}>
      <Word name={removed ? say("removed") : state} />
    </span>
  );
}
