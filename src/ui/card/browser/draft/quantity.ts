// Reads a typed number or amount.
import type { JsonSchema } from "../../../../schema/json-schema.ts";
import type { Locale } from "../locale/locale.ts";
import { amountOf, formatMoney, type Money, withoutCurrency } from "../locale/money.ts";
import { type Decimal, decimalOf, readingsOf, shift, typedNumber, unambiguous } from "../locale/numbers.ts";

/** The value of a control's text, or the reason why the text is invalid. */
export type Parsed = { value: unknown; error?: undefined } | { value?: undefined; error: string };

/** Whether a schema accepts a range of numbers. */
export function isNumeric({ type, enum: choices }: JsonSchema): boolean {
  return (type === "number" || type === "integer") && !choices;
}

/** The fixed values that a union accepts beside its numbers, such as "unlimited". */
export function wordsOf({ anyOf = [] }: JsonSchema): unknown[] {
  return anyOf.flatMap((one) => one.enum ?? (one.type === "boolean" ? [true, false] : []));
}

/** Reads a number, an amount, or whatever else a union accepts beside them. */
export function parseQuantity(
  text: string,
  schema: JsonSchema,
  money: Money | undefined,
  locale: Locale,
): Parsed {
  const { anyOf } = schema;
  if (!anyOf) return parseNumber(text, schema, money, locale);
  const [words, typed] = [wordsOf(schema), text.trim()];
  const word = words.find((one) => `${one}` === typed && !(money && typeof one === "number")) ??
    words.find((one) => typeof one === "string" && one.toLowerCase() === typed.toLowerCase());
  if (word !== undefined) return { value: word };

  const numeric = anyOf.filter(isNumeric);
  const texts = anyOf.filter((one) => one.type === "string" && !one.enum);
  const tried = [...numeric, ...money ? texts : []].map((one) => parseNumber(text, one, money, locale));
  const number = tried.find(({ error }) => !error);
  const isText = !money && texts.some(({ pattern = "" }) => new RegExp(String(pattern), "u").test(text));
  // Where any text is accepted, 007 is not the number 7.
  if (isText && (!number || typedNumber(decimalOf(number.value as number), locale.tag) !== typed)) {
    return { value: text };
  }
  return number ?? (texts.length && !/\d/.test(text) || !tried.length ? { value: text } : tried[0]);
}

function parseNumber(text: string, schema: JsonSchema, money: Money | undefined, locale: Locale): Parsed {
  const { say, tag } = locale;
  const isWhole = money?.isSmallestUnit || schema.type === "integer" && !money?.scale;
  const decimals = isWhole ? 0 : money?.currency ? money.decimals : undefined;
  const [typed, other] = readingsOf(money ? withoutCurrency(text, money, tag) : text, tag, decimals);
  if (other) return { error: say("ambiguousNumber", { fraction: unambiguous(typed, tag), whole: other }) };
  const decimal = typed && shift(typed, money?.scale ?? 0);
  const isText = schema.type === "string";
  if (!decimal || !isText && Math.abs(Number(decimal)) > Number.MAX_SAFE_INTEGER) {
    const example = money ? typedNumber("12", tag, money.decimals) : "12";
    return { error: say("notNumber", { example }) };
  }
  // A person who types 12.00 does not mean twelve cents.
  if (isWhole && decimal.includes(".") || money?.isSmallestUnit && /[.,]\d\d?\s*$/.test(text)) {
    return { error: say("notInteger") };
  }
  if (money?.scale && decimal.includes(".")) return { error: say("tooManyDecimals", { max: money.scale }) };

  const value = Number(decimal);
  const show = (limit: number): string =>
    money
      ? formatMoney(amountOf(limit, money) as Decimal, money, locale)
      : typedNumber(decimalOf(limit), tag);
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum } = schema as Record<string, number>;
  if (value < minimum) return { error: say("atLeast", { limit: show(minimum) }) };
  if (value > maximum) return { error: say("atMost", { limit: show(maximum) }) };
  if (value <= exclusiveMinimum) return { error: say("moreThan", { limit: show(exclusiveMinimum) }) };
  if (value >= exclusiveMaximum) return { error: say("lessThan", { limit: show(exclusiveMaximum) }) };
  if (!isText) return { value };
  return { value: money?.scale ? decimal : typedNumber(decimal, "en", money?.decimals) };
}
