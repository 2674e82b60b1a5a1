// The process of one contender. Its function returns one of `{ fetch }`, `{ listener }`, `{ port }` or
// `{ call }`, or nothing if it serves stdio. This file serves that, and answers the harness's questions.
// A contender's `answers` are for questions that only its own row asks.
import { once } from "node:events";
import process from "node:process";
import { GCProfiler } from "node:v8";
import { loadOf } from "./load.mjs";

const { from, options } = JSON.parse(process.argv[2]);
const [file, name = "default"] = from.split("#");
const contender = await (await import(`../contenders/${file}.mjs`))[name](options) ?? {};

async function listen({ fetch, listener }) {
  const { createServer } = await import("node:http");
  const { getRequestListener } = await import("@hono/node-server");
  // Connections must outlast the other contenders' turns.
  const server = createServer({ keepAliveTimeout: 60_000 }, listener ?? getRequestListener(fetch));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

let inspector;

const answers = {
  run: loadOf(contender.call),
  roundTrips: contender.roundTrips ?? (() => 0),
  ...contender.answers,
  cpuMicros() {
    const { user, system } = process.cpuUsage();
    return user + system;
  },
  heapBytes() {
    globalThis.gc();
    return process.memoryUsage().heapUsed;
  },
  /** What one call allocates on the heap: what is there after it, and what was collected meanwhile. */
  async allocatedBytes() {
    const profiler = new GCProfiler();
    const before = answers.heapBytes();
    profiler.start();
    await answers.run({ calls: 1 });
    const used = (gc) => gc.heapStatistics.usedHeapSize;
    const collected = profiler.stop().statistics.map(({ beforeGC, afterGC }) =>
      used(beforeGC) - used(afterGC)
    );
    return collected.reduce((sum, bytes) => sum + bytes, process.memoryUsage().heapUsed - before);
  },
  async startProfile() {
    inspector = new (await import("node:inspector/promises")).Session();
    inspector.connect();
    await inspector.post("Profiler.enable");
    await inspector.post("Profiler.setSamplingInterval", { interval: 250 });
    await inspector.post("Profiler.start");
  },
  stopProfile: async () => (await inspector.post("Profiler.stop")).profile,
};

process.on(
  "message",
  async ({ question, detail }) => process.send({ answer: await answers[question](detail) }),
);
process.on("disconnect", () => process.exit());
process.send({ answer: contender.fetch || contender.listener ? await listen(contender) : contender.port });
