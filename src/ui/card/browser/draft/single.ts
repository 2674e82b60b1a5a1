// The parts that have a single control: which control each part gets, and how to convert between its text and
// its value.
import { parseJson } from "../../../../base/json.ts";
import { valueAt } from "../../../../base/objects.ts";
import type { FieldHints } from "../../../../contract/kit.ts";
import type { Locale } from "../locale/locale.ts";
import { amountOf, type Money, moneyOf } from "../locale/money.ts";
import { decimalOf, typedNumber } from "../locale/numbers.ts";
import { utcClock, wallClock } from "../locale/times.ts";
import type { Draft, ObjectDraft, SingleDraft } from "./draft.ts";
import { isNumeric, type Parsed, parseQuantity } from "./quantity.ts";
import { timeFormatOf } from "./time-format.ts";

/** Stands for a required field that is still too short to hold a currency's code. */
const UNFILLED = Symbol();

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

/** The control that a part gets. */
export function controlOf({ schema, path, nullable }: SingleDraft, { hints, isFilter }: Scope): ControlKind {
  const { type, anyOf = [] } = schema;
  const isSimple = anyOf.length > 0 && anyOf.every((one) => one.type !== "object");
  if (choicesOf(schema)) {
    return type === "boolean" && !schema.enum && !nullable && !isFilter ? "tick" : "choice";
  }
  if (!isSimple && (!type || type === "object")) return "json";
  if (hints?.[path]?.references) return "reference";
  if (hints?.[path]?.as === "money") return "money";
  if ([schema, ...anyOf].some(isNumeric)) return "number";
  return timeFormatOf(schema) ? "time" : "text";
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

/** Whether an amount's currency is a required field of the form, which the person has yet to fill in. */
export function awaitsCurrency(draft: SingleDraft, scope: Scope): boolean {
  const { currency } = scope.hints?.[draft.path] ?? {};
  return typeof currency === "object" && !moneyIn(draft, scope)?.currency &&
    scope.holders.some((holder) => valueAt(holder, currency.field.split(".")) === UNFILLED);
}

/**
 * An amount keeps its digits when its currency changes, and is read again in the new one. Returns whether that
 * has happened since the amount was typed or first shown.
 */
export function followCurrency(draft: SingleDraft, scope: Scope): boolean {
  draft.text ??= initialTextOf(draft, scope);
  if (!draft.text || awaitsCurrency(draft, scope)) return false;
  const { currency = "" } = moneyIn(draft, scope)!;
  if ((draft.currency ??= currency) === currency) return false;
  // It is now another amount than the record's, so it must outlast a merge with a newer record.
  return draft.touched = true;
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
  if (draft.kind !== "single") return draft.initial;
  const value = draft.text === undefined ? draft.initial : parseJson(draft.text) ?? draft.text;
  const isMissing = draft.required && !draft.nullable && draft.schema.enum?.length !== 1 &&
    `${value ?? ""}`.length < 3;
  return isMissing ? UNFILLED : value;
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
      return typeof initial === "number" ? typedNumber(decimalOf(initial), tag) : String(initial);
    case "time": {
      const [{ kind }, text] = [timeFormatOf(draft.schema)!, String(initial)];
      if (kind === "clock") return text.slice(0, 5);
      const hasZone = kind === "instant" || /(Z|[+-]\d\d:\d\d)$/.test(text);
      return hasZone ? wallClock(Date.parse(text), timeZone) : text.slice(0, 16).replace(" ", "T");
    }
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
      if (awaitsCurrency(draft, scope)) return { error: say("noCurrency") };
      return parseQuantity(text, schema, moneyIn(draft, scope), scope.locale);
    case "time": {
      const { kind, ending } = timeFormatOf(schema)!;
      const minute = kind === "instant" ? utcClock(text, timeZone) : text;
      return minute ? { value: minute + ending } : { error: say("skippedTime", { zone: timeZone }) };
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
