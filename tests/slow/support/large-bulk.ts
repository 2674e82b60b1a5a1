// Makes one bulk call of 400 KB on 100 records, and prints how many of them it changed.
import { createKit, defineResource } from "@afford/chat-kit";
import { z } from "zod";

const record = { state: "open", view: {} };
const sheet = defineResource({
  name: "sheet",
  states: ["open"],
  view: z.object({}),
  load: () => record,
  transitions: {
    fill: {
      from: "open",
      title: "Fill",
      bulk: true,
      input: z.object({ cells: z.array(z.object({ n: z.int() })) }),
      // Each record must get all of the input, whatever the one before has done to its own.
      execute: ({ cells }) => cells.splice(0).length === CELLS ? record : undefined,
    },
  },
});
const CELLS = 50_000;
const kit = createKit({ resources: [sheet], ctx: {}, principal: () => "me" });
const ids = Array.from({ length: 100 }, (_, index) => `s${index}`);
const { items } = await kit.call("sheet_fill_many", {
  ids,
  cells: Array.from({ length: CELLS }, () => ({ n: 1 })),
});
console.log(items.length);
