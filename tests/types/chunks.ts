// Checked by the compiler, never run.
import { createKit, defineResource as defineAnnotated, initKit } from "@afford/chat-kit";
import { pino } from "pino";
import { z } from "zod";

const { defineCapability, defineResource } = initKit<object, string>();
const Word = z.object({ word: z.string() });
const view = z.object({});
const record = { id: "1", state: "open", view: {} } as const;

defineCapability({
  name: "write",
  title: "Write",
  view,
  chunk: Word,
  execute(_, { progress, log }) {
    progress({ data: { word: "a" } });
    progress({ message: "No data" });
    // @ts-expect-error: it is not a Word
    progress({ data: "a" });
    log.warn("Slow", { ms: 1 });
    // @ts-expect-error: the message comes first
    log.warn({ ms: 1 }, "Slow");
    return { data: {} };
  },
});

const story = defineResource({
  name: "story",
  states: ["open"],
  view,
  load: () => record,
  create: {
    title: "Create",
    chunk: z.int(),
    // @ts-expect-error: it is not a number
    execute: (_, { progress }) => (progress({ data: "a" }), record),
  },
  list: {
    title: "List",
    chunk: z.int(),
    // @ts-expect-error: it is not a number
    execute: (_, { progress }) => (progress({ data: "a" }), { items: [] }),
  },
  transitions: {
    good: {
      from: "open",
      title: "Good",
      chunk: Word,
      execute: (_, { progress }) => (progress({ data: { word: "a" } }), record),
    },
    bad: {
      from: "open",
      title: "Bad",
      chunk: z.string(),
      // @ts-expect-error: it is another transition's chunk
      execute: (_, { progress }) => (progress({ data: { word: "a" } }), record),
    },
    any: { from: "open", title: "Any", execute: (_, { progress }) => (progress({ data: 1 }), record) },
  },
  queries: {
    good: { title: "Good", chunk: z.int(), execute: (_, { progress }) => (progress({ data: 1 }), record) },
    // @ts-expect-error: it is not a Word
    bad: { title: "Bad", chunk: Word, execute: (_, { progress }) => (progress({ data: 1 }), record) },
    any: { title: "Any", execute: (_, { progress }) => (progress({ data: 1 }), record) },
  },
});

defineAnnotated<object, string, object, "open">({
  name: "annotated",
  states: ["open"],
  view,
  load: () => record,
  transitions: {
    go: {
      from: "open",
      title: "Go",
      chunk: Word,
      execute: (_, { progress }) => (progress({ data: 1 }), record),
    },
  },
});

for (const logger of [pino(), pino().child({ part: "kit" }), console]) {
  createKit({ resources: [story], ctx: {}, principal: () => "me", logger });
}
