/** Starts a contender and connects to it. Its own `drive` goes before the row's. */
export async function enter(start, contender, drive) {
  const process = await start(contender);
  return {
    name: contender.name,
    ask: process.ask,
    run: await (contender.drive ?? drive)(process),
  };
}

/** Runs an entrant, and resolves to the calls that it served and the CPU that they took. */
export async function spend({ ask, run }, limit) {
  const before = await ask("cpuMicros");
  const calls = await run(limit);
  return { calls, micros: await ask("cpuMicros") - before };
}

/** Counts CPU and not time, so that entrants can warm up side by side, and on a busy machine too. */
export async function warmUp(entrant, { warmUpMs, roundMs }) {
  for (let micros = 0; micros < warmUpMs * 1000;) {
    micros += (await spend(entrant, { ms: roundMs })).micros;
  }
}
