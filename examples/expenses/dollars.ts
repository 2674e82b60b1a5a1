const USD = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

/** An amount for a sentence: 123450 cents is "$1,234.50". */
export function dollars(cents: number): string {
  return USD.format(cents / 100);
}
