import { withoutProfile } from "../harness/compare.mjs";
import { withProcesses } from "../harness/processes.mjs";
import { interleave } from "../harness/rounds.mjs";

export const simulation = withoutProfile(({ rounds, storeShare }) =>
  withProcesses(async (start) => {
    const kit = { name: "kit", ...await start({ from: "kit-simulation" }) };
    const samples = await interleave(
      [kit],
      Math.min(rounds, 3),
      ({ ask }) => ask("seconds", 100 * storeShare),
    );
    return [{ title: "100 simulated runs of the expenses example", unit: "s", samples }];
  })
);
