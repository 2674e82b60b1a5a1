/**
 * Gives each contender a turn in each round, and resolves to their samples by name. Each round starts one
 * contender later, so that a slow spell of the machine falls on no one in particular.
 */
export async function interleave(contenders, rounds, sample) {
  const samples = Object.fromEntries(contenders.map(({ name }) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < contenders.length; turn++) {
      const contender = contenders[(round + turn) % contenders.length];
      samples[contender.name].push(await sample(contender));
    }
  }
  return samples;
}

/** The same rounds, for a `sample` that resolves to several measures. Gives samples by measure, then name. */
export async function interleaveMeasures(contenders, rounds, sample) {
  const measures = {};
  for (
    const [name, samples] of Object.entries(await interleave(contenders, rounds, sample))
  ) {
    for (const measure of Object.keys(samples[0])) {
      (measures[measure] ??= {})[name] = samples.map((each) => each[measure]);
    }
  }
  return measures;
}
