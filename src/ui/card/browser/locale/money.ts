import { valueAt } from "../../../../base/objects.ts";
import type { FieldHint } from "../../../../contract/kit.ts";
import type { Locale } from "./locale.ts";
import { type Decimal, decimalOf, shift } from "./numbers.ts";

/** How one field holds money. */
export interface Money {
  /** Undefined if it is not known. */
  currency: string | undefined;
  /** How many decimal places the currency has. */
  decimals: number;
  /** How many places the point moves between the stored value and the amount. */
  scale: number;
  /** Whether the amount stays in the smallest unit, because there is no currency to say how small that is. */
  isSmallestUnit?: boolean;
}

// The ISO 4217 currencies that don't have two decimal places. `Intl` can't be used: it follows everyday
// usage, and gives the forint none.
const DECIMALS = {
  0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF",
  3: "BHD IQD JOD KWD LYD OMR TND",
  4: "CLF UYW",
};

/**
 * Describes a field that holds money. A field that names the currency is looked up in each of `holders`,
 * nearest first.
 */
export function moneyOf(hint: FieldHint | undefined, holders: unknown[]): Money | undefined {
  if (hint?.as !== "money") return undefined;
  const { currency: declared, minor } = hint;
  const codes = typeof declared === "object"
    ? holders.map((holder) => valueAt(holder, declared.field.split(".")))
    : [declared];
  const currency = codes.map((code) => String(code).trim().toUpperCase()).find((code) =>
    /^[A-Z]{3}$/.test(code)
  );
  if (minor && !currency) return { currency, decimals: 0, scale: 0, isSmallestUnit: true };
  const decimals = Number(Object.entries(DECIMALS).find(([, codes]) => codes.includes(currency!))?.[0] ?? 2);
  return { currency, decimals, scale: minor ? decimals : 0 };
}

/** Converts a stored value to an amount. A BigInt or a decimal column arrives as a string. */
export function amountOf(value: unknown, { scale }: Money): Decimal | undefined {
  const isNumeric = typeof value === "number" || typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value);
  return isNumeric ? shift(decimalOf(value), -scale) : undefined;
}

/** An amount as a person reads it, such as $420.50. It is never rounded. */
export function formatMoney(amount: Decimal, money: Money, { tag, say }: Locale): string {
  const { currency, decimals, isSmallestUnit } = money;
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: 20 };
  const text = new Intl.NumberFormat(tag, { ...digits, ...currency && { style: "currency", currency } })
    .format(amount);
  return isSmallestUnit ? say("inSmallestUnit", { amount: text }) : text;
}

/** Removes the sign or the code of its own currency from a typed amount. */
export function withoutCurrency(typed: string, { currency }: Money, tag: string): string {
  if (!currency) return typed;
  const signs = (["code", "symbol", "narrowSymbol"] as const).map((currencyDisplay) =>
    new Intl.NumberFormat(tag, { style: "currency", currency, currencyDisplay }).formatToParts(1)
      .find(({ type }) => type === "currency")!.value
  );
  return signs.reduce((text, sign) => text.replace(sign.toUpperCase(), ""), typed.toUpperCase());
}
