import { enter, warmUp } from "./contenders.mjs";
import { withProcesses } from "./processes.mjs";
import { profile } from "./profile.mjs";
import { interleave } from "./rounds.mjs";

/** The microseconds of a contender's CPU for each of the calls that `run` makes and counts. */
export async function cpuOfCalls({ ask }, run) {
  const before = await ask("cpuMicros");
  const calls = await run();
  return (await ask("cpuMicros") - before) / calls;
}

/** A row that compares its contenders' CPU a call. The first is the one that the others are multiples of. */
export function compareCpu({ title, contenders, drive, targets }) {
  return (settings) =>
    withProcesses(async (start) => {
      if (settings.profile) return profile(start, contenders, drive, settings);
      const running = await Promise.all(contenders.map((contender) => enter(start, contender, drive)));
      await warmUp(running, settings);
      const turn = (contender) => cpuOfCalls(contender, () => contender.run({ ms: settings.roundMs }));
      const samples = await interleave(running, settings.rounds, turn);
      return [{ title, unit: "µs", samples, baseline: contenders[0].name, targets }];
    });
}

/** Marks a row that has no steady stream of calls to take a profile of. */
export function withoutProfile(row) {
  return (settings) =>
    settings.profile
      ? Promise.reject(new Error("--profile is for the rows that measure CPU a call"))
      : row(settings);
}
