import { enter, warmUp } from "./entrants.mjs";
import { withProcesses } from "./processes.mjs";
import { profile } from "./profile.mjs";
import { interleave } from "./rounds.mjs";

/** A row that compares its contenders' CPU a call. The first is the one that the others are multiples of. */
export function compareCpu({ title, contenders, drive, targets }) {
  return (settings) =>
    withProcesses(async (start) => {
      if (settings.profile) return profile(start, contenders, drive, settings);
      const entrants = await Promise.all(
        contenders.map((contender) => enter(start, contender, drive)),
      );
      await warmUp(entrants, settings);
      const samples = await interleave(
        entrants,
        settings.rounds,
        async (entrant) => {
          const { calls, micros } = await spend(entrant, {
            ms: settings.roundMs,
          });
          return micros / calls;
        },
      );
      return [{
        title,
        unit: "µs",
        samples,
        baseline: contenders[0].name,
        targets,
      }];
    });
}

/** Marks a row that has no steady stream of calls to take a profile of. */
export function withoutProfile(row) {
  return (settings) =>
    settings.profile
      ? Promise.reject(
        new Error("--profile is for the rows that measure CPU a call"),
      )
      : row(settings);
}
