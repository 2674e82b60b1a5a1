/**
 * Gives each entrant a turn in each round, and resolves to their samples by name. Each round starts one
 * entrant later, so that a slow spell of the machine falls on no one in particular.
 */
export async function interleave(entrants, rounds, sample) {
  const samples = Object.fromEntries(entrants.map(({ name }) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < entrants.length; turn++) {
      const entrant = entrants[(round + turn) % entrants.length];
      samples[entrant.name].push(await sample(entrant));
    }
  }
  return samples;
}

/** The same rounds, for a `sample` that resolves to several measures. Gives samples by measure, then name. */
export async function interleaveMeasures(entrants, rounds, sample) {
  const measures = {};
  for (
    const [name, samples] of Object.entries(await interleave(entrants, rounds, sample))
  ) {
    for (const measure of Object.keys(samples[0])) {
      (measures[measure] ??= {})[name] = samples.map((each) => each[measure]);
    }
  }
  return measures;
}
