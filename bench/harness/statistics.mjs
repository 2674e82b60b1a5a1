/** The value that this share of the values lie below. */
export function quantile(values, share) {
  const sorted = values.toSorted((a, b) => a - b);
  const place = (sorted.length - 1) * share;
  const [below, above] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return below + (above - below) * (place % 1);
}

/** The median, and the quartiles on either side of it where there is more than one value. */
export function summary(values) {
  const median = quantile(values, 0.5);
  return { median, spread: values.length > 1 ? [quantile(values, 0.25), quantile(values, 0.75)] : undefined };
}

/** Ratios are taken within each round, where both sides met the machine in much the same state. */
export function ratios(samples, name, beside) {
  return samples[name].map((value, round) => value / samples[beside][round]);
}
