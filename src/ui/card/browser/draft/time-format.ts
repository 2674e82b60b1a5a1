// JSON Schema has no format for a local time, and no keyword for a precision. So the card tries sample times
// against a string's pattern, to learn whether it holds a time and how that must be written.
import { compiled } from "../../../../schema/constraints.ts";
import type { JsonSchema } from "../../../../schema/json-schema.ts";

/** How a string holds a time. */
export interface TimeFormat {
  /** An instant in UTC, a date and time with no zone, or a time of day. */
  kind: "instant" | "local" | "clock";
  /** What follows the minutes, such as `:00.000Z`. */
  ending: string;
}

const ENDINGS = [":00", "", ...Array.from({ length: 9 }, (_, index) => `:00.${"0".repeat(index + 1)}`)];

const SHAPES = [["clock", "", ""], ["local", "2026-03-04T", ""], ["instant", "2026-03-04T", "Z"]] as const;

/** Returns how a schema wants a time to be written, if it is the schema of a time. */
export function timeFormatOf({ format, pattern, description = "" }: JsonSchema): TimeFormat | undefined {
  if (format === "date-time") {
    // The kit leaves out the long pattern of a date-time, and ends its description with an example.
    const [, fraction = ""] = /T09:30:00(\.0+)Z\.$/.exec(description) ?? [];
    return { kind: "instant", ending: `:00${fraction}Z` };
  }
  const regex = compiled(pattern);
  if (!regex) return undefined;
  for (const [kind, date, zone] of SHAPES) {
    const accepts = (time: string, ending: string): boolean => regex.test(date + time + ending + zone);
    // A pattern that accepts a 25th hour is for something else, such as a duration.
    const ending = ENDINGS.find((one) =>
      accepts("09:30", one) && accepts("23:59", one) && !accepts("25:30", one)
    );
    if (ending !== undefined) return { kind, ending: ending + zone };
  }
}
