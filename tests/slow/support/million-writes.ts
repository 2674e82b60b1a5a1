// Prints how much the heap grows. It has its own process, since the test runner keeps track of every promise.
import process from "node:process";
import { createKit, defineResource, withJsonSchema } from "@afford/chat-kit";

function heap() {
  gc();
  return process.memoryUsage().heapUsed;
}

let writes = 0;
const view = withJsonSchema({
  "~standard": { version: 1, vendor: "test", validate: (value) => ({ value }) },
}, {});
const execute = () => ({ state: "shut", view: ++writes });
const door = defineResource({
  name: "door",
  states: ["open", "shut"],
  view,
  load: () => ({ state: "open", view: 0 }),
  transitions: { shut: { from: "open", to: "shut", title: "Shut", execute } },
});
const kit = createKit({ resources: [door], ctx: {}, principal: () => "me" });
// One signal for all, as a server's own might be: a listener left on it would be a leak too.
const { signal } = new AbortController();
const writeUpTo = async (total: number) => {
  while (writes < total) await kit.call("door_shut", { id: `d${writes}` }, undefined, { signal });
  return heap();
};

const before = await writeUpTo(50_000);
console.log(await writeUpTo(1_050_000) - before);
