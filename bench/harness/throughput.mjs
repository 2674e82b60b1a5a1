/** Sums what `count` says of each process. */
async function total(processes, count) {
  return (await Promise.all(processes.map(count))).reduce((sum, each) => sum + each);
}

/** Runs contenders side by side for `ms`. Gives their calls a second, and their round trips a call. */
export async function throughput(processes, ms) {
  const roundTrips = () => total(processes, ({ ask }) => ask("roundTrips"));
  const before = await roundTrips();
  const began = performance.now();
  const calls = await total(processes, ({ run }) => run({ ms }));
  const seconds = (performance.now() - began) / 1000;
  return { calls, rate: calls / seconds, trips: (await roundTrips() - before) / calls };
}
