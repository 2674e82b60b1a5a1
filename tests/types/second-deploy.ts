// Checked by the compiler, never run.
import { createKit, defineResource as defineExplicitly, initKit } from "@afford/chat-kit";
import { z } from "zod";

const { defineResource } = initKit<object, string>();
const is = <T>(value: T) => value;
const view = { cents: 1 };
const common = {
  name: "bill",
  states: ["open", "overdue", "paid"],
  view: z.object({ cents: z.int() }),
} as const;
declare const row: {
  id: string;
  state: "open" | "late" | "past_due" | "overdue" | "settled";
  view: typeof view;
};

const bill = defineResource({
  ...common,
  load: (_id) => row,
  describe: (_, state) => is<"open" | "overdue" | "paid">(state),
  list: { title: "Bills", execute: () => ({ items: [row] }) },
  create: {
    title: "New",
    summary: (_, { state }) => is<"open" | "overdue" | "paid">(state),
    execute: () => ({ id: "b", state: "late", view }),
  },
  transitions: {
    lapse: { from: "open", to: "overdue", title: "Lapse", execute: () => ({ state: "past_due", view }) },
    note: {
      from: "overdue",
      title: "Note",
      execute: (_, { current }) => (is<"overdue">(current.state), { state: "late", view }),
    },
    collect: {
      from: "overdue",
      to: "paid",
      title: "Collect",
      // @ts-expect-error: an old name is held to `to` as well
      execute: () => ({ state: "past_due", view }),
    },
  },
  renamed: {
    states: { late: "overdue", past_due: "overdue", settled: "paid" },
    transitions: { charge: "collect" },
  },
});

const kit = createKit({ resources: [bill], ctx: {}, principal: () => "me" });
is<"overdue">((await kit.call("bill_lapse", { id: "b" })).state);
is<"open" | "overdue" | "paid">((await kit.call("bill_get", { id: "b" })).state);
// @ts-expect-error: the old name is no capability
await kit.call("bill_charge", { id: "b" });

// @ts-expect-error: `load` returns a name that is neither a state nor an old one
defineResource({ ...common, load: () => row, renamed: { states: { past_due: "overdue" } } });
// @ts-expect-error: the new name is no state
defineResource({ ...common, load: () => null, renamed: { states: { past_due: "overdeu" } } });
defineResource({
  ...common,
  load: () => null,
  renamed: {
    states: { past_due: "overdue" },
    // @ts-expect-error: the new name is no transition
    transitions: { charge: "colect" },
  },
  transitions: {
    // @ts-expect-error: `from` takes only new names
    collect: { from: "past_due", title: "Collect", execute: (_, { current }) => current },
  },
});
defineExplicitly<object, string, typeof view, "open" | "overdue" | "paid">({
  ...common,
  load: () => null,
  // @ts-expect-error: the new name is no state
  renamed: { states: { past_due: "overdeu" }, transitions: { charge: "collect" } },
});
