import { MAX_WAKE_UPS } from "./clock.ts";
import { explore, isExplored } from "./explore.ts";
import { checkOptions, type SimulateOptions } from "./options.ts";
import { seeded } from "./random.ts";
import { Run } from "./run.ts";
import { shrink } from "./shrink.ts";
import type { Step } from "./steps.ts";

/** What `simulate` has done, if it found no bug. */
export interface SimulationReport {
  /** How many runs there were. */
  runs: number;
  /** How many calls they made. */
  calls: number;
  /** The writes and timers that never succeeded, and so were not tested. */
  unreached: string[];
}

/**
 * Explores a product with races, retries, timers and services that fail, and checks its invariants. If a run fails,
 * it rejects with the fewest steps that it can find. That error has `seed` and `steps`.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { simulate, type SimulatedService } from "@afford/chat-kit/testing";
 *
 * declare function openProduct(bank: SimulatedService): { kit: Kit; countPaid(): number };
 *
 * await simulate({
 *   callers: [{ token: "ada" }, { token: "sam" }],
 *   open({ service }) {
 *     const bank = service("bank");
 *     const { kit, countPaid } = openProduct(bank);
 *     return { kit, invariants: { "the books agree with the bank": () => countPaid() === bank.effects.length } };
 *   },
 * });
 * ```
 */
export async function simulate(options: SimulateOptions): Promise<SimulationReport> {
  checkOptions(options);
  const { seed: firstSeed = 1, runs = 100, steps: length = 40 } = options;
  let calls = 0;
  let unreached: string[] | undefined;

  for (let seed = firstSeed; seed < firstSeed + runs; seed++) {
    let steps: Step[] = [];
    const run = await runWith(
      options,
      async (run) => steps = await explore(run, options, seeded(seed), length),
    );
    if (run.failure) throw errorFor(await shortestFailure(options, run, steps), seed);
    calls += run.calls;
    unreached = (unreached ?? writesOf(run)).filter((name) => !run.reached.has(name));
  }
  return { runs, calls, unreached: unreached! };
}

/** The writes that a run could reach: those that a caller or a timer makes. */
function writesOf(run: Run): string[] {
  const offered = run.kit.list().filter((info) => !info.read_only && isExplored(info, run));
  const timed = [...run.runtime.operations.values()].filter(({ declared }) => declared.due).map(({ info }) =>
    info
  );
  return [...new Set([...offered, ...timed].map(({ name }) => name))];
}

async function runWith(options: SimulateOptions, takeSteps: (run: Run) => Promise<unknown>): Promise<Run> {
  const run = new Run(options);
  try {
    await run.open();
    await takeSteps(run);
    await run.finish();
    return run;
  } finally {
    await run.close();
  }
}

async function shortestFailure(options: SimulateOptions, first: Run, steps: Step[]): Promise<Run> {
  let shortest = first;
  await shrink(steps, async (steps) => {
    const run = await runWith(options, async (run) => {
      for (const step of steps) if (!run.failure) await run.play(step);
    });
    const isSame = run.failure?.kind === first.failure!.kind;
    if (isSame) shortest = run;
    return isSame;
  });
  return shortest;
}

function errorFor({ failure, story, clock }: Run, seed: number): Error {
  const [{ headline, cause }, steps] = [failure!, story.sentences()];
  const lines = [
    steps.length ? `${headline} after these steps:` : `${headline} before any step.`,
    ...steps.map((step, index) => `  ${index + 1}. ${step}`),
    ...cause === undefined
      ? []
      : [`The error was: ${cause instanceof Error ? cause.message : String(cause)}`],
    ...[...clock.heldBack].map((name) =>
      `${name} ran ${MAX_WAKE_UPS} times in one step, and was held back for the rest of it. ` +
      "If it should not run so often, take its times from `now`."
    ),
    `To see this again, add { seed: ${seed}, runs: 1 } to the options.`,
  ];
  return Object.assign(new Error(lines.join("\n"), cause === undefined ? {} : { cause }), { seed, steps });
}
