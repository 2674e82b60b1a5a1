import { cpuOfCalls, withoutProfile } from "../harness/compare.mjs";
import { withinProcess } from "../harness/drivers.mjs";
import { enter } from "../harness/contenders.mjs";
import { withProcesses } from "../harness/processes.mjs";
import { interleave } from "../harness/rounds.mjs";

const WORKS = [
  { title: "A list of 10,000 items", from: "kit-sizes#items", size: 10_000 },
  { title: "Declaring and listing 1,000 tools", from: "kit-sizes#tools", size: 1000 },
  { title: "A 4 MB argument, repaired", from: "kit-sizes#lines", size: 40_000 },
];

/** Ten times the size should cost ten times as much. Quadratic growth would cost a hundred times. */
async function measure(start, { title, from, size }, { rounds }) {
  const contenders = await Promise.all(
    Object.entries({ tenth: size / 10, whole: size }).map(async ([name, size], index) => ({
      ...await enter(start, { name, from, options: { size } }, withinProcess),
      repeats: index ? 1 : 10,
    })),
  );
  // One call at a time, so that none holds another's memory.
  const cpu = await interleave(contenders, rounds, async (contender) => {
    const turn = await cpuOfCalls(contender, async () => {
      for (let count = 0; count < contender.repeats; count++) await contender.run({ calls: 1 });
      return contender.repeats;
    });
    return turn / 1000;
  });
  const memory = await interleave(contenders, 1, async ({ ask }) => await ask("allocatedBytes") / 1e6);
  return [
    { title: `${title}: CPU`, unit: "ms", samples: cpu, baseline: "tenth" },
    { title: `${title}: allocated`, unit: "MB", samples: memory, baseline: "tenth" },
  ];
}

export const sizes = withoutProfile(async (settings) => {
  const results = [];
  for (const work of WORKS) results.push(...await withProcesses((start) => measure(start, work, settings)));
  return results;
});
