// Numbers are converted as strings here, because 19.99 * 100 is not 1999 in floating point.

/** A number in plain digits, such as `-1250.5`. */
export type Decimal = `${number}`;

const PLAIN = { useGrouping: false, maximumFractionDigits: 20, numberingSystem: "latn" };

/** A number in plain digits, where JavaScript would write 1e-7. */
export function decimalOf(value: number | string): Decimal {
  return (typeof value === "number" ? value.toLocaleString("en-US", PLAIN) : value) as Decimal;
}

/** Multiplies by a power of ten, exactly. */
export function shift(decimal: Decimal, places: number): Decimal {
  const [, sign, whole, fraction = ""] = /^(-?)(\d*)\.?(\d*)$/.exec(decimal)!;
  const padding = "0".repeat(Math.abs(places));
  const digits = padding + whole + fraction + padding;
  const point = padding.length + whole.length + places;
  const before = digits.slice(0, point).replace(/^0+/, "") || "0";
  return `${sign}${before}.${digits.slice(point)}`.replace(/\.?0*$/, "") as Decimal;
}

/** A number as this person would type it. */
export function typedNumber(decimal: Decimal, tag: string, minDecimals = 0): string {
  const [whole, fraction = ""] = decimal.split(".");
  const decimals = fraction.padEnd(minDecimals, "0");
  return decimals ? whole + decimalMark(tag) + decimals : whole;
}

/**
 * Parses a number as people type it: 1250.5, 1,250.50, 1.250,50 or 1 250,5. A single mark before three digits
 * could be a decimal mark or a thousands separator, so the locale decides that case.
 */
export function parseNumber(typed: string, tag: string): Decimal | undefined {
  const text = typed.normalize("NFKC").trim().replace(/^[−–]/, "-");
  const [, sign, digits] = /^([+-]?)\s*([\d.,'’\s]*\d[.,]?)$/.exec(text) ?? [];
  if (!digits) return undefined;
  const marks = digits.match(/[.,]/g) ?? [];
  const last = marks.at(-1);
  const couldGroup = marks.length === 1 && /^[1-9]\d{0,2}[.,]\d{3}$/.test(digits);
  const hasDecimals = last && digits.indexOf(last) === digits.lastIndexOf(last) &&
    (!couldGroup || last === decimalMark(tag));
  const [whole, fraction = ""] = hasDecimals ? digits.split(last) : [digits];
  // Groups have three digits, or two in India.
  if (!/^(\d*|\d{1,3}(\D\d{2,3})*\D\d{3})$/.test(whole) || /\D/.test(fraction)) return undefined;
  return shift(`${sign === "-" ? "-" : ""}${whole.replace(/\D/g, "")}.${fraction}` as Decimal, 0);
}

function decimalMark(tag: string): string {
  return (1.5).toLocaleString(tag, PLAIN).includes(",") ? "," : ".";
}
