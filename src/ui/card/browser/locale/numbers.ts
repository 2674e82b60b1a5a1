// Numbers are converted as strings here, because 19.99 * 100 is not 1999 in floating point.

/** A number in plain digits, such as `-1250.5`. */
export type Decimal = `${number}`;

const TWO_WAYS = /^-?[1-9]\d{0,2}[.,]\d{3}$/;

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
 * Returns what a number can mean, as people type it: 1250.5, 1,250.50, 1.250,50 or 1 250,5. A single mark before
 * three digits may start the decimals or group the thousands, so such text has two readings, the smaller first.
 * It has one only if the mark groups thousands in this locale, and the value can't have three `decimals`.
 */
export function readingsOf(typed: string, tag: string, decimals = Infinity): Decimal[] {
  const text = typed.normalize("NFKC").trim().replace(/^[−–]/, "-");
  const [, sign, digits] = /^([+-]?)\s*([\d.,'’\s]*\d[.,]?)$/.exec(text) ?? [];
  if (!digits) return [];
  const last = digits.match(/[.,]/g)?.at(-1);
  function read(hasDecimals: boolean): Decimal[] {
    const [whole, fraction = ""] = hasDecimals ? digits.split(last!) : [digits];
    // Groups have three digits, or two in India.
    if (!/^(\d*|\d{1,3}(\D\d{2,3})*\D\d{3})$/.test(whole) || /\D/.test(fraction)) return [];
    return [shift(`${sign === "-" ? "-" : ""}${whole.replace(/\D/g, "")}.${fraction}` as Decimal, 0)];
  }
  if (!TWO_WAYS.test(digits)) return read(!!last && digits.indexOf(last) === digits.lastIndexOf(last));
  return decimals < 3 && last !== decimalMark(tag) ? read(false) : [...read(true), ...read(false)];
}

/** A number as this person would type it so that it has one reading, such as 1.1250 for 1.125. */
export function unambiguous(decimal: Decimal, tag: string): string {
  const text = typedNumber(decimal, tag);
  return TWO_WAYS.test(text) ? `${text}0` : text;
}

function decimalMark(tag: string): string {
  return (1.5).toLocaleString(tag, PLAIN).includes(",") ? "," : ".";
}
