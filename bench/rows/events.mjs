import { withoutProfile } from "../harness/compare.mjs";
import { withPostgres } from "../harness/databases.mjs";
import { withProcesses } from "../harness/processes.mjs";
import { interleave } from "../harness/rounds.mjs";
import { ORDERS_TABLE } from "../work/expiries.mjs";

/** How many events a contender delivers in each round. */
const EVENTS = 500;

/** Makes a row of contenders that each have a database of their own. Their first two turns are a warm-up. */
function rowOf({ contendersOf, turn, ...result }) {
  return withoutProfile((settings) =>
    withPostgres(result.title, (createDatabase) =>
      withProcesses(async (start) => {
        const contenders = [];
        for (const [name, [from, options]] of Object.entries(contendersOf(settings))) {
          const url = await createDatabase(ORDERS_TABLE);
          contenders.push({ name, ...await start({ from, options: { url, ...options } }) });
        }
        const measure = ({ ask }) => turn(ask, settings);
        await interleave(contenders, 2, measure);
        return [{ ...result, samples: await interleave(contenders, settings.rounds, measure) }];
      }))
  );
}

export const eventWrite = rowOf({
  title: "A create on PostgreSQL",
  unit: "writes/s",
  baseline: "no-subscriber",
  contendersOf: () => ({
    "no-subscriber": ["kit-events#writes"],
    "subscriber": ["kit-events#writes", { isSubscribed: true }],
  }),
  turn: (ask, { roundMs }) => ask("rate", 3 * roundMs),
});

export const eventRate = rowOf({
  title: "Events on pg-boss",
  unit: "events/s",
  baseline: "fetch-loop",
  targets: ["kit-100k-backlog", "kit-10k-stuck"].map((of) => ({ of, beside: "kit", atLeast: 0.8 })),
  contendersOf: ({ storeShare }) => ({
    "fetch-loop": ["pg-boss#fetchLoop"],
    "kit": ["kit-events#deliveries"],
    "kit-100k-backlog": ["kit-events#deliveries", { backlog: 100_000 * storeShare }],
    "kit-10k-stuck": ["kit-events#deliveries", { stuck: 10_000 * storeShare }],
  }),
  turn: (ask, { storeShare }) => ask("drain", EVENTS * storeShare),
});
