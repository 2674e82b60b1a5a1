// The parts that have a single control: which control each part gets, and how to convert between its text and
// its value.
import { parseJson } from "../../../../base/json.ts";
import type { FieldHints } from "../../../../contract/kit.ts";
import type { Locale } from "../locale/locale.ts";
import { amountOf, formatMoney, type Money, moneyOf, parseMoney } from "../locale/money.ts";
import { type Decimal, decimalOf, parseNumber, shift, typedNumber } from "../locale/numbers.ts";
import { instantOf, wallClock } from "../locale/times.ts";
import type { Draft, ObjectDraft, SingleDraft } from "./draft.ts";

/** What a part needs to know of the form around it. */
export interface Scope {
  locale: Locale;
  hints: FieldHints | undefined;
  /** The objects around the part, nearest first, and then the record. A currency is looked for in them. */
  holders: unknown[];
  /** Whether the form is a list's filters, where a blank means "any". */
  isFilter?: boolean;
}

/** The kinds of control. */
export type ControlKind = "choice" | "tick" | "reference" | "money" | "number" | "time" | "text" | "json";

/** The value of a control's text, or the reason why the text is invalid. */
export type Parsed = { value: unknown; error?: undefined } | { value?: undefined; error: string };

/** The control that a part gets. */
export function controlOf({ schema, path, nullable }: SingleDraft, { hints, isFilter }: Scope): ControlKind {
  const { type, format, anyOf = [] } = schema;
  const isSimple = anyOf.length > 0 && anyOf.every((one) => one.type !== "object");
  if (choicesOf(schema)) {
    return type === "boolean" && !schema.enum && !nullable && !isFilter ? "tick" : "choice";
  }
  if (!isSimple && (!type || type === "object")) return "json";
  if (hints?.[path]?.references) return "reference";
  if (hints?.[path]?.as === "money") return "money";
  if (type === "number" || type === "integer") return "number";
  return format === "date-time" ? "time" : "text";
}

/** Returns the values that a schema accepts, if it lists them all. */
export function choicesOf(schema: Draft["schema"]): readonly unknown[] | undefined {
  const lists = (schema.anyOf ?? [schema]).map((one) =>
    one.enum ?? (one.type === "boolean" ? [true, false] : undefined)
  );
  return lists.length && lists.every(Boolean) ? lists.flatMap((list) => list!) : undefined;
}

/** How a part holds money, if it does. */
export function moneyIn({ path }: SingleDraft, { hints, holders }: Scope): Money | undefined {
  return moneyOf(hints?.[path], holders);
}

/** Whether a part holds minor units of a currency that is not known, so that its amount can't be told. */
export function lacksCurrency(draft: SingleDraft, scope: Scope): boolean {
  const { minor, currency } = scope.hints?.[draft.path] ?? {};
  return !!minor && !!currency && !moneyIn(draft, scope)?.currency;
}

/** The scope of an object's fields. */
export function scopeInside(draft: ObjectDraft, scope: Scope): Scope {
  return { ...scope, holders: [roughValueOf(draft), ...scope.holders] };
}

/** Enough of a part's value to find a currency's code in it. */
function roughValueOf(draft: Draft): unknown {
  if (draft.kind === "object") {
    return Object.fromEntries(draft.fields.map((one) => [one.name, roughValueOf(one)]));
  }
  return draft.kind === "single" && draft.text !== undefined
    ? parseJson(draft.text) ?? draft.text
    : draft.initial;
}

/** What a control holds before it is touched. A choice is held as JSON. */
export function initialTextOf(draft: SingleDraft, scope: Scope): string {
  const [{ initial }, { tag, timeZone }] = [draft, scope.locale];
  if (initial == null) return "";
  switch (controlOf(draft, scope)) {
    case "money": {
      const money = moneyIn(draft, scope)!;
      const amount = amountOf(initial, money);
      return amount ? typedNumber(amount, tag, money.decimals) : String(initial);
    }
    case "number":
      return typedNumber(decimalOf(initial as number), tag);
    case "time":
      return wallClock(Date.parse(String(initial)), timeZone);
    case "text":
    case "reference":
      return String(initial);
    default:
      return JSON.stringify(initial);
  }
}

/** Reads what the person has entered, which is not blank. The kit checks it again, and checks more. */
export function parseText(draft: SingleDraft, text: string, scope: Scope): Parsed {
  const [{ schema }, { say, timeZone }] = [draft, scope.locale];
  switch (controlOf(draft, scope)) {
    case "money":
    case "number":
      return parseQuantity(draft, text, scope);
    case "time": {
      const value = instantOf(text, timeZone);
      return value ? { value } : { error: say("skippedTime", { zone: timeZone }) };
    }
    case "text":
    case "reference": {
      const takesText = (schema.anyOf ?? [schema]).some((one) => one.type === "string" && !one.enum);
      if (!takesText) return { value: parseJson(text) ?? text };
      const [{ length }, min, max] = [[...text], Number(schema.minLength), Number(schema.maxLength)];
      if (length < min) return { error: say("tooShort", { min }) };
      return length > max
        ? { error: say("tooLong", { max, length }) }
        : { value: schema.format ? text.trim() : text };
    }
    default: {
      const value = parseJson(text);
      if (value !== undefined) return { value };
      return schema.type === "object" ? { error: say("notJson") } : { value: text };
    }
  }
}

function parseQuantity(draft: SingleDraft, text: string, scope: Scope): Parsed {
  const [{ schema }, { say, tag }, money] = [draft, scope.locale, moneyIn(draft, scope)];
  if (lacksCurrency(draft, scope) && !scope.isFilter) return { error: say("noCurrency") };
  const typed = money ? parseMoney(text, money, tag) : parseNumber(text, tag);
  const decimal = typed && shift(typed, money?.scale ?? 0);
  const isText = schema.type === "string";
  if (!decimal || !isText && Math.abs(Number(decimal)) > Number.MAX_SAFE_INTEGER) {
    const example = money ? typedNumber("12", tag, money.decimals) : "12";
    return { error: say("notNumber", { example }) };
  }
  if (decimal.includes(".") && (schema.type === "integer" || money?.scale)) {
    return { error: money?.scale ? say("tooManyDecimals", { max: money.scale }) : say("notInteger") };
  }

  const value = Number(decimal);
  const show = (limit: number): string =>
    money ? formatMoney(amountOf(limit, money) as Decimal, money, tag) : typedNumber(decimalOf(limit), tag);
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum } = schema as Record<string, number>;
  if (value < minimum) return { error: say("atLeast", { limit: show(minimum) }) };
  if (value > maximum) return { error: say("atMost", { limit: show(maximum) }) };
  if (value <= exclusiveMinimum) return { error: say("moreThan", { limit: show(exclusiveMinimum) }) };
  if (value >= exclusiveMaximum) return { error: say("lessThan", { limit: show(exclusiveMaximum) }) };
  if (!isText) return { value };
  return { value: money?.scale ? decimal : typedNumber(decimal, "en", money?.decimals) };
}
