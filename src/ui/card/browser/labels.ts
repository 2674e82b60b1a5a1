import { humanize } from "../../runtime/wording.ts";
import type { FieldHint } from "../../../contract/kit.ts";

const UNITS =
  "cents?|pence|pennies|paise|(?:minor|smallest)(?: units?)?|dollars|euros|pounds|yen|usd|eur|gbp";
const UNIT_AT_START = new RegExp(`^(?:${UNITS})\\b(?: amount)?`, "i");
const UNIT_LATER = new RegExp(` (?:in )?(?:${UNITS})\\b`, "gi");

/**
 * The label of a field that has no title. It leaves out how the value is stored, since the card shows an amount
 * in its currency and a reference by name: `price_cents` is "Price", and `customer_id` is "Customer".
 */
export function defaultLabel(name: string, hint: FieldHint | undefined): string {
  const words = humanize(name);
  if (hint?.as === "money") return words.replace(UNIT_LATER, "").replace(UNIT_AT_START, "Amount");
  return hint?.references ? words.replace(/ id(s?)$/i, "$1") : words;
}
