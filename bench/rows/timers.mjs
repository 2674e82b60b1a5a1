import { withoutProfile } from "../harness/compare.mjs";
import { withPostgres, withSqliteFiles } from "../harness/databases.mjs";
import { withProcesses } from "../harness/processes.mjs";
import { interleave, interleaveMeasures } from "../harness/rounds.mjs";
import { quantile } from "../harness/statistics.mjs";
import { ORDERS_TABLE } from "../work/expiries.mjs";

/** How many timers a contender gets in each round. */
const [BACKLOG, SPACED] = [300, 100];

/** How many timers wait for a later day beside those of `kit-100k-waiting`. */
const WAITING = 100_000;

/** The smaller of the two numbers of timers in memory. */
const IN_MEMORY = 500;

const WORKERS = {
  "fetch-loop": "pg-boss#fetchLoop",
  "boss-work": "pg-boss#work",
  "kit": "kit-timers#postgres",
  "kit-100k-waiting": "kit-timers#postgres",
};

const RATE = "Timers on pg-boss";

async function measureRate(start, createDatabase, { rounds, storeShare }) {
  const contenders = [];
  for (const [name, from] of Object.entries(WORKERS)) {
    // Each has its own database, so that none has to step over the dead rows of another's jobs.
    const url = await createDatabase(ORDERS_TABLE);
    const waiting = name === "kit-100k-waiting" ? WAITING * storeShare : 0;
    contenders.push({ name, ...await start({ from, options: { url, waiting } }) });
  }
  const drain = ({ ask }) => ask("drain", BACKLOG * storeShare);
  // The first turns are a warm-up.
  await interleave(contenders, 2, drain);
  const samples = await interleave(contenders, rounds, drain);
  const targets = [
    { of: "kit", beside: "fetch-loop", atLeast: 0.5 },
    { of: "kit-100k-waiting", beside: "kit", atLeast: 0.8 },
  ];
  return [{ title: RATE, unit: "timers/s", samples, baseline: "fetch-loop", targets }];
}

export const timerRate = withoutProfile((settings) =>
  withPostgres(
    RATE,
    (createDatabase) => withProcesses((start) => measureRate(start, createDatabase, settings)),
  )
);

export const timersInMemory = withoutProfile(({ rounds, storeShare }) =>
  withProcesses(async (start) => {
    const { ask } = await start({ from: "kit-timers#memory" });
    const sizes = [IN_MEMORY, 10 * IN_MEMORY].map((count) => ({ name: `${count} timers`, count }));
    const cost = ({ count }) => ask("cost", count * storeShare);
    // The first turns are a warm-up.
    await interleave(sizes, 1, cost);
    const [few, many] = sizes.map(({ name }) => name);
    return [{
      title: "Set and run timers in memory",
      unit: "ms",
      samples: await interleave(sizes, rounds, cost),
      baseline: few,
      targets: [{ of: many, beside: few, atMost: 12 }],
    }];
  })
);

async function measureLateness(start, schedulers, { rounds, storeShare }) {
  const contenders = await Promise.all(
    schedulers.map(async (each) => ({ ...each, ...await start(each) })),
  );
  const delaysOf = ({ ask }) => ask("lateness", SPACED * storeShare);
  // The first turns are a warm-up.
  await Promise.all(contenders.map(delaysOf));
  const measures = await interleaveMeasures(
    contenders,
    rounds,
    async (contender) => {
      const delays = await delaysOf(contender);
      return { median: quantile(delays, 0.5), p99: quantile(delays, 0.99) };
    },
  );
  return Object.entries(measures).map(([measure, samples]) => (
    {
      title: `How late a timer fires, ${measure}`,
      unit: "ms",
      samples,
      baseline: "memory",
    }
  ));
}

export const timerLateness = withoutProfile((settings) =>
  withPostgres(
    "How late a timer fires",
    (createDatabase) =>
      withSqliteFiles(async (fileOf) => {
        const schedulers = [
          { name: "memory", from: "kit-timers#memory" },
          {
            name: "sqlite",
            from: "kit-timers#sqlite",
            options: { file: fileOf("orders") },
          },
          {
            name: "pg-boss",
            from: "kit-timers#postgres",
            options: { url: await createDatabase(ORDERS_TABLE) },
          },
        ];
        return await withProcesses((start) => measureLateness(start, schedulers, settings));
      }),
  )
);
