/** Starts a contender and connects to it. Its own `drive` goes before the row's. */
export async function enter(start, contender, drive) {
  const process = await start(contender);
  return { name: contender.name, ask: process.ask, run: await (contender.drive ?? drive)(process) };
}

const WARM_CALLS = 20_000;

/**
 * Warms contenders up side by side, within `warmUpMs` for each of them. One that has had many calls and some
 * time stops early, which leaves the cores to those whose calls are dear.
 */
export async function warmUp(contenders, { warmUpMs, roundMs }) {
  const began = performance.now();
  const within = (ms) => performance.now() - began < ms;
  await Promise.all(contenders.map(async ({ run }) => {
    let calls = 0;
    while (within(calls < WARM_CALLS ? warmUpMs * contenders.length : warmUpMs)) {
      calls += await run({ ms: roundMs });
    }
  }));
}
