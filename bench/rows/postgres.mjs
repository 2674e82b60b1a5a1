import { withoutProfile } from "../harness/compare.mjs";
import { withPostgres } from "../harness/databases.mjs";
import { withinProcess } from "../harness/drivers.mjs";
import { enter, warmUp } from "../harness/contenders.mjs";
import { withProcesses } from "../harness/processes.mjs";
import { interleaveMeasures } from "../harness/rounds.mjs";
import { throughput } from "../harness/throughput.mjs";
import { COUNTERS_TABLE } from "../work/counters.mjs";

const WRITERS = [
  { name: "no-ledger", options: {} },
  { name: "ledger", options: { shared: true } },
  { name: "ledger-keyed", options: { shared: true, keyed: true } },
  { name: "by-hand", from: "by-hand-postgres" },
  { name: "transaction-keyed", options: { shared: true, keyed: true, transactional: true } },
];

async function measure(start, url, settings) {
  const pairs = await Promise.all(WRITERS.map(async ({ name, from = "kit-postgres", options }) => {
    const writer = () => enter(start, { from, options: { ...options, url } }, withinProcess);
    const processes = await Promise.all([writer(), writer()]);
    // A write mostly waits for the database, so a whole warm-up would take long and change little.
    await warmUp(processes, { ...settings, warmUpMs: settings.warmUpMs / 10 });
    return { name, processes };
  }));
  const rounds = (count) =>
    interleaveMeasures(
      pairs,
      settings.rounds,
      ({ processes }) => throughput(processes.slice(0, count), settings.roundMs),
    );
  const [one, two] = [await rounds(1), await rounds(2)];
  const rates = (title, { rate: { "by-hand": byHand, "transaction-keyed": kit, ...others } }) => [
    { title: `PostgreSQL, ${title}`, unit: "writes/s", samples: others, baseline: "no-ledger" },
    {
      title: `PostgreSQL transaction, ${title}`,
      unit: "writes/s",
      samples: { "by-hand": byHand, "transaction-keyed": kit },
      baseline: "by-hand",
    },
  ];
  return [
    ...rates("1 process", one),
    ...rates("2 processes", two),
    { title: "PostgreSQL, round trips", unit: "a write", samples: two.trips },
  ];
}

export const postgres = withoutProfile((settings) =>
  withPostgres("PostgreSQL", async (createDatabase) => {
    const url = await createDatabase("CREATE TABLE keys (key text PRIMARY KEY, answer json)", COUNTERS_TABLE);
    return await withProcesses((start) => measure(start, url, settings));
  })
);
