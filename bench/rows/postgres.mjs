import pg from "pg";
import { skip, startPostgres } from "../../tests/slow/support/postgres.ts";
import { withoutProfile } from "../harness/compare.mjs";
import { withinProcess } from "../harness/drivers.mjs";
import { enter, warmUp } from "../harness/contenders.mjs";
import { withProcesses } from "../harness/processes.mjs";
import { interleaveMeasures } from "../harness/rounds.mjs";

const WRITERS = [
  { name: "no-ledger", options: {} },
  { name: "ledger", options: { shared: true } },
  { name: "ledger-keyed", options: { shared: true, keyed: true } },
  { name: "by-hand", from: "by-hand-postgres" },
  { name: "transaction-keyed", options: { shared: true, keyed: true, transactional: true } },
];

/** Sums what `count` says of each process. */
async function total(processes, count) {
  return (await Promise.all(processes.map(count))).reduce((sum, each) => sum + each);
}

async function sample(processes, ms) {
  const roundTrips = () => total(processes, ({ ask }) => ask("roundTrips"));
  const before = await roundTrips();
  const began = performance.now();
  const writes = await total(processes, ({ run }) => run({ ms }));
  const seconds = (performance.now() - began) / 1000;
  return { rate: writes / seconds, trips: (await roundTrips() - before) / writes };
}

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
      ({ processes }) => sample(processes.slice(0, count), settings.roundMs),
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

export const postgres = withoutProfile(async (settings) => {
  if (skip) return [{ title: "PostgreSQL", skipped: skip }];
  const cluster = await startPostgres({ durable: true });
  try {
    const url = await cluster.createDatabase();
    const client = new pg.Client(url);
    await client.connect();
    await client.query("CREATE TABLE keys (key text PRIMARY KEY, answer json)");
    await client.query("CREATE TABLE counters (id text PRIMARY KEY, total integer NOT NULL)");
    const { rows: [{ server_version }] } = await client.query("SHOW server_version");
    await client.end();
    const results = await withProcesses((start) => measure(start, url, settings));
    return results.map((result) => ({ ...result, version: `PostgreSQL ${server_version.split(" ")[0]}` }));
  } finally {
    await cluster.close();
  }
});
