import { withoutProfile } from "../harness/compare.mjs";
import { enter, warmUp } from "../harness/contenders.mjs";
import { withPostgres, withSqliteFiles } from "../harness/databases.mjs";
import { withinProcess } from "../harness/drivers.mjs";
import { withProcesses } from "../harness/processes.mjs";
import { interleaveMeasures } from "../harness/rounds.mjs";
import { throughput } from "../harness/throughput.mjs";
import { COUNTERS_TABLE } from "../work/counters.mjs";

const WRITE_TARGET = { of: "history", beside: "no-history", atLeast: 0.85 };
const SIZES = { "10-thousand": 10_000, "1-million": 1_000_000 };

function withContenders(contenders, measure) {
  return withProcesses(async (start) =>
    measure(
      await Promise.all(
        contenders.map((contender) => enter(start, contender, withinProcess)),
      ),
    )
  );
}

function measureRounds(contenders, { rounds, roundMs }) {
  return interleaveMeasures(
    contenders,
    rounds,
    (contender) => throughput([contender], roundMs),
  );
}

function measureWrites(from, options, settings) {
  const writers = [
    { name: "no-history", from, options },
    { name: "history", from, options: { ...options, hasHistory: true } },
  ];
  return withContenders(writers, async (contenders) => {
    await warmUp(contenders, settings);
    const measures = await measureRounds(contenders, settings);
    await Promise.all(contenders.map(({ ask }) => ask("checkEntries")));
    return measures;
  });
}

export const historyWrite = withoutProfile(async (settings) => {
  const rates = (title, samples) => (
    {
      title,
      unit: "writes/s",
      samples,
      baseline: "no-history",
      targets: [WRITE_TARGET],
    }
  );
  const inMemory = await measureWrites(
    "kit-history#memoryWriter",
    {},
    settings,
  );
  const title = "A write, PostgreSQL transaction";
  const inPostgres = await withPostgres(title, async (createDatabase) => {
    const url = await createDatabase(COUNTERS_TABLE);
    const { rate, trips } = await measureWrites("kit-history#postgresWriter", {
      url,
    }, settings);
    return [rates(title, rate), {
      title: "Its round trips",
      unit: "a write",
      samples: trips,
    }];
  });
  return [rates("A write, in memory", inMemory.rate), ...inPostgres];
});

/** `locate(name)` gives the options that tell a reader where its own database is. */
async function measureReads(database, from, locate, settings) {
  const readers = [];
  for (const [name, size] of Object.entries(SIZES)) {
    readers.push({
      name,
      from,
      options: { ...await locate(name), size: size * settings.storeShare },
    });
  }
  return withContenders(readers, async (contenders) => {
    async function measure(which) {
      await warmUp(contenders, {
        ...settings,
        warmUpMs: settings.warmUpMs / 4,
      });
      const { rate } = await measureRounds(contenders, settings);
      return {
        title: `History of ${which}, ${database}`,
        unit: "reads/s",
        samples: rate,
        baseline: "10-thousand",
      };
    }
    const one = await measure("one record");
    await Promise.all(contenders.map(({ ask }) => ask("spread")));
    return [one, await measure("each record")];
  });
}

export const historyRead = withoutProfile(async (settings) => [
  ...await withSqliteFiles((fileOf) =>
    measureReads(
      "SQLite",
      "kit-history#sqliteReader",
      (name) => ({ file: fileOf(name) }),
      settings,
    )
  ),
  ...await withPostgres(
    "History, PostgreSQL",
    (createDatabase) =>
      measureReads(
        "PostgreSQL",
        "kit-history#postgresReader",
        async () => ({ url: await createDatabase() }),
        settings,
      ),
  ),
]);
