// Prints how many bytes of each call V8 moves to its old generation, where only a full collection frees them.
import { GCProfiler } from "node:v8";
import { createKit, defineResource } from "@afford/chat-kit";
import { z } from "zod";

const CALLS = 30_000;

const capability = {
  title: "Knock",
  input: z.object({ times: z.coerce.number() }),
  execute: (_, { signal, current }) => (signal.throwIfAborted(), current),
};
const door = defineResource({
  name: "door",
  states: ["shut"],
  view: z.object({}),
  load: () => ({ state: "shut", view: {} }),
  queries: { listen: capability },
  transitions: { knock: { ...capability, from: "shut" } },
});
const kit = createKit({ resources: [door], ctx: {}, principal: () => "me" });
const { signal } = new AbortController();

const oldBytes = (heap) =>
  heap.heapSpaceStatistics.find(({ spaceName }) => spaceName === "old_space").spaceUsedSize;

async function promotedBytes(name: string) {
  const profiler = new GCProfiler();
  profiler.start();
  for (let count = 0; count < CALLS; count++) {
    await kit.call(name, { id: "d1", times: 1 }, undefined, { signal });
  }
  const scavenges = profiler.stop().statistics.filter(({ gcType }) => gcType === "Scavenge");
  if (!scavenges.length) throw new Error("There was no collection to measure");
  return scavenges.reduce((sum, { beforeGC, afterGC }) => sum + oldBytes(afterGC) - oldBytes(beforeGC), 0) /
    CALLS;
}

await promotedBytes("door_knock"); // moves the start-up's own objects
console.log(JSON.stringify([await promotedBytes("door_listen"), await promotedBytes("door_knock")]));
