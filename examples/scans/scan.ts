// valibot, the explicit typing, moves that only a worker makes, and a query that cards poll.
import { defineLifecycle, defineResource } from "@afford/chat-kit";
import * as v from "valibot";

export type State = "queued" | "running" | "done" | "cancelled";
const Scan = v.object({ file: v.string(), percent: v.number() });
export type Scan = v.InferOutput<typeof Scan>;
export type Scans = Map<string, { state: State; view: Scan }>;

export const lifecycle = defineLifecycle<State>({
  states: ["queued", "running", "done", "cancelled"],
  initial: "queued",
  terminal: ["done", "cancelled"],
  transitions: [
    { name: "start", from: "queued", to: "running" }, // the worker's
    { name: "finish", from: "running", to: "done" }, // the worker's
    { name: "cancel", from: ["queued", "running"], to: "cancelled" },
  ],
});

export const scan = defineResource<Scans, string, Scan, State>({
  name: "scan",
  lifecycle,
  view: Scan,
  load: (id, { ctx }) => ctx.get(id),
  create: {
    title: "Scan a file",
    description: "Queue a file for scanning.",
    input: v.object({ file: v.pipe(v.string(), v.trim(), v.nonEmpty(), v.description("The file's name")) }),
    execute({ file }: { file: string }, { ctx }) {
      const id = `s${ctx.size + 1}`;
      ctx.set(id, { state: "queued", view: { file, percent: 0 } });
      return { id, ...ctx.get(id)! };
    },
  },
  transitions: {
    cancel: {
      from: ["queued", "running"],
      to: "cancelled",
      title: "Cancel",
      description: "Stop a scan.",
      execute: (_, { ctx, id }) => Object.assign(ctx.get(id)!, { state: "cancelled" as const }),
    },
  },
  queries: {
    status: {
      title: "Check progress",
      description: "See how far a scan has come.",
      intent: "poll",
      when: ({ state }) => !lifecycle.isTerminal(state),
      execute: (_, { current }) => ({ view: current.view }),
    },
  },
});
