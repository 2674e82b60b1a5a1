import { withoutProfile } from "../harness/compare.mjs";
import { withPostgres, withSqliteFiles } from "../harness/databases.mjs";
import { withProcesses } from "../harness/processes.mjs";
import { interleave, interleaveMeasures } from "../harness/rounds.mjs";
import { quantile } from "../harness/statistics.mjs";
import { ORDERS_TABLE } from "../work/expiries.mjs";

/** How many timers a contender gets in each round. */
const [BACKLOG, SPACED] = [300, 100];

const WORKERS = {
  "fetch-loop": "pg-boss#fetchLoop",
  "boss-work": "pg-boss#work",
  "kit": "kit-timers#postgres",
};

const RATE = "Timers on pg-boss";

async function measureRate(start, createDatabase, { rounds, storeShare }) {
  const contenders = [];
  for (const [name, from] of Object.entries(WORKERS)) {
    // Each has its own database, so that none has to step over the dead rows of another's jobs.
    const url = await createDatabase(ORDERS_TABLE);
    contenders.push({ name, ...await start({ from, options: { url } }) });
  }
  const drain = ({ ask }) => ask("drain", BACKLOG * storeShare);
  // The first turns are a warm-up.
  await interleave(contenders, 2, drain);
  const samples = await interleave(contenders, rounds, drain);
  return [{ title: RATE, unit: "timers/s", samples, baseline: "fetch-loop" }];
}

export const timerRate = withoutProfile((settings) =>
  withPostgres(
    RATE,
    (createDatabase) => withProcesses((start) => measureRate(start, createDatabase, settings)),
  )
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
