import process from "node:process";
import { parseArgs } from "node:util";
import { FULL, QUICK } from "./harness/pace.mjs";
import { report } from "./harness/report.mjs";
import { api, inProcess } from "./rows/api.mjs";
import { eventRate, eventWrite } from "./rows/events.mjs";
import { heap, startUp } from "./rows/footprint.mjs";
import { historyRead, historyWrite } from "./rows/history.mjs";
import { call, list, scale, stdio } from "./rows/mcp.mjs";
import { postgres, postgresWithDelay } from "./rows/postgres.mjs";
import { simulation } from "./rows/simulation.mjs";
import { sizes } from "./rows/sizes.mjs";
import { timerLateness, timerRate, timersInMemory } from "./rows/timers.mjs";
import { weight } from "./rows/weight.mjs";

/** Each row is `(settings) => Promise<Result[]>`. */
const ROWS = {
  "call-legacy": call("legacy"),
  "call-modern": call("modern"),
  "scale-legacy": scale("legacy"),
  "scale-modern": scale("modern"),
  "list-legacy": list("legacy"),
  "list-modern": list("modern"),
  "stdio-legacy": stdio("legacy"),
  "stdio-modern": stdio("modern"),
  "http": api,
  "in-process": inProcess,
  "start-up": startUp,
  "heap": heap,
  "sizes": sizes,
  "postgres-local": postgres,
  "postgres-delay": postgresWithDelay,
  "history-write": historyWrite,
  "history-read": historyRead,
  "timers-rate": timerRate,
  "timers-memory": timersInMemory,
  "timers-late": timerLateness,
  "events-write": eventWrite,
  "events-rate": eventRate,
  "simulation": simulation,
  "weight": weight,
};

function refuse(message) {
  console.error(`${message}

Usage: npm run bench -- [<row>...] [--quick] [--rounds <n>] [--profile <contender>]
Rows: ${Object.keys(ROWS).join(", ")}
A row's first word, such as "call", stands for every row that starts with it.`);
  process.exit(2);
}

function readArguments() {
  const options = { quick: { type: "boolean" }, rounds: { type: "string" }, profile: { type: "string" } };
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    refuse(error.message);
  }
}

function rowsNamed(word) {
  const names = Object.keys(ROWS).filter((name) => name === word || name.startsWith(`${word}-`));
  return names.length ? names : refuse(`There is no row "${word}".`);
}

const { values, positionals } = readArguments();
const names = new Set(positionals.length ? positionals.flatMap(rowsNamed) : Object.keys(ROWS));
const pace = values.quick ? QUICK : FULL;
const rounds = Number(values.rounds ?? pace.rounds);
if (!Number.isInteger(rounds) || rounds < 1) {
  refuse("--rounds must be a whole number, 1 or more.");
}
if (values.profile && !positionals.length) refuse("--profile needs a row.");

const results = [];
for (const row of names) {
  console.error(`${process.uptime().toFixed(0).padStart(3)} s  ${row}`);
  const settings = { ...pace, rounds, row, profile: values.profile };
  results.push(
    ...await ROWS[row](settings).catch((error) => {
      console.error(`Cannot measure "${row}":`, error.cause ? error : error.message);
      process.exit(1);
    }),
  );
}
if (!values.profile) {
  console.log(report(results, { rounds, quick: values.quick }));
}
