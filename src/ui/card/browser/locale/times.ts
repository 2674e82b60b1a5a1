import { BROWSER_ZONE, type Locale } from "./locale.ts";

const DAY_MS = 24 * 60 * 60 * 1000;

/** An ISO date or time as a person reads it. The zone is named where it is not the browser's own. */
export function formatTime(iso: string, { tag, timeZone }: Locale): string | undefined {
  const date = new Date(iso);
  if (Number.isNaN(+date)) return undefined;
  // A date with no time is the same day everywhere.
  if (!iso.includes("T")) return date.toLocaleDateString(tag, { dateStyle: "medium", timeZone: "UTC" });
  const time = date.toLocaleString(tag, { dateStyle: "medium", timeStyle: "short", timeZone });
  if (timeZone === BROWSER_ZONE) return time;
  const parts = new Intl.DateTimeFormat(tag, { timeZone, timeZoneName: "short" }).formatToParts(date);
  return `${time} ${parts.find(({ type }) => type === "timeZoneName")!.value}`;
}

/** Returns the local time in a zone at an instant, in the format of a `datetime-local` input. */
export function wallClock(instant: number, timeZone: string): string {
  return Number.isNaN(instant) ? "" : new Date(instant + offsetAt(instant, timeZone)).toJSON().slice(0, 16);
}

/**
 * Converts a local time in a zone to UTC, to the minute. When the clocks change, a repeated time gives the first
 * instant, and a skipped time gives undefined.
 */
export function utcClock(clock: string, timeZone: string): string | undefined {
  const asUtc = Date.parse(`${clock}Z`);
  if (Number.isNaN(asUtc)) return undefined;
  const instant = [-DAY_MS, DAY_MS].map((away) => asUtc - offsetAt(asUtc + away, timeZone))
    .find((candidate) => candidate + offsetAt(candidate, timeZone) === asUtc);
  return instant === undefined ? undefined : wallClock(instant, "UTC");
}

function offsetAt(instant: number, timeZone: string): number {
  const text = new Date(instant).toLocaleString("en-US", { timeZone, timeZoneName: "longOffset" });
  const [, sign, hours = 0, minutes = 0] = /GMT(?:(\D)(\d\d):(\d\d))?/.exec(text)!;
  return (sign === "+" ? 1 : -1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}
