import pg from "pg";
import { countCommits } from "../../tests/slow/support/postgres.ts";
import { startProxy } from "../../tests/slow/support/postgres-proxy.ts";
import { withoutProfile } from "../harness/compare.mjs";
import { withPostgres } from "../harness/databases.mjs";
import { withinProcess } from "../harness/drivers.mjs";
import { enter, warmUp } from "../harness/contenders.mjs";
import { withProcesses } from "../harness/processes.mjs";
import { interleave, interleaveMeasures } from "../harness/rounds.mjs";
import { throughput } from "../harness/throughput.mjs";
import { COUNTERS_TABLE } from "../work/counters.mjs";

const WRITERS = [
  { name: "no-ledger", options: {} },
  { name: "ledger", options: { shared: true } },
  { name: "ledger-keyed", options: { shared: true, keyed: true } },
  { name: "by-hand", from: "by-hand-postgres" },
  { name: "transaction-keyed", options: { shared: true, keyed: true, transactional: true } },
];

const IN_TRANSACTION = WRITERS.slice(-2);

function startWriters(start, writers, url, settings) {
  return Promise.all(writers.map(async ({ name, from = "kit-postgres", options }) => {
    const writer = () => enter(start, { from, options: { ...options, url } }, withinProcess);
    const processes = await Promise.all([writer(), writer()]);
    await warmUp(processes, settings);
    return { name, processes };
  }));
}

function rounds(writers, count, settings) {
  return interleaveMeasures(
    writers,
    settings.rounds,
    ({ processes }) => throughput(processes.slice(0, count), settings.roundMs),
  );
}

function besideByHand(title, { rate }, atLeast) {
  return {
    title: `PostgreSQL transaction, ${title}`,
    unit: "writes/s",
    samples: Object.fromEntries(IN_TRANSACTION.map(({ name }) => [name, rate[name]])),
    baseline: "by-hand",
    targets: [{ of: "transaction-keyed", beside: "by-hand", atLeast }],
  };
}

async function commitsOf(writers, url, settings) {
  const pool = new pg.Pool({ connectionString: url });
  return await interleave(writers, 1, async ({ processes }) => {
    let calls;
    const commits = await countCommits(
      pool,
      async () => ({ calls } = await throughput(processes, settings.roundMs)),
    );
    return commits / calls;
  }).finally(() => pool.end());
}

async function measure(start, url, settings) {
  const writers = await startWriters(start, WRITERS, url, settings);
  const [one, two] = [await rounds(writers, 1, settings), await rounds(writers, 2, settings)];
  const rates = (title, measures) => {
    const { "by-hand": _, "transaction-keyed": __, ...samples } = measures.rate;
    return [
      { title: `PostgreSQL, ${title}`, unit: "writes/s", samples, baseline: "no-ledger" },
      besideByHand(title, measures, 0.7),
    ];
  };
  return [
    ...rates("1 process", one),
    ...rates("2 processes", two),
    { title: "PostgreSQL, round trips", unit: "a write", samples: two.trips },
    { title: "PostgreSQL, commits", unit: "a write", samples: await commitsOf(writers, url, settings) },
  ];
}

async function measureWithDelay(start, url, settings) {
  const writers = await startWriters(start, IN_TRANSACTION, url, settings);
  return [besideByHand("1 ms of delay", await rounds(writers, 1, settings), 1)];
}

function withCounters(measure) {
  return withPostgres(
    "PostgreSQL",
    async (createDatabase) =>
      await measure(
        await createDatabase("CREATE TABLE keys (key text PRIMARY KEY, answer json)", COUNTERS_TABLE),
      ),
  );
}

export const postgres = withoutProfile((settings) =>
  withCounters((url) => withProcesses((start) => measure(start, url, settings)))
);

export const postgresWithDelay = withoutProfile((settings) =>
  withCounters(async (url) => {
    const proxy = await startProxy(url, { delayMs: 1 });
    return await withProcesses((start) => measureWithDelay(start, proxy.url, settings)).finally(proxy.close);
  })
);
