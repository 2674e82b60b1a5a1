// A resource with valibot schemas and explicit type arguments. Only a worker runs its internal transitions,
// and a caller follows them with `scan_wait` or by polling `scan_status`.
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
    { name: "start", from: "queued", to: "running" },
    { name: "finish", from: "running", to: "done" },
    { name: "cancel", from: ["queued", "running"], to: "cancelled" },
  ],
});

function save<S extends State>(scans: Scans, id: string, state: S, view: Scan): { state: S; view: Scan } {
  scans.set(id, { state, view });
  return { state, view };
}

export const scan = defineResource<Scans, string, Scan, State>({
  name: "scan",
  lifecycle,
  view: Scan,
  load: (id, { ctx }) => ctx.get(id),
  working: { states: ["queued", "running"], cancel: "cancel" },
  create: {
    title: "Scan a file",
    description: "Queue a file for scanning.",
    input: v.object({ file: v.pipe(v.string(), v.trim(), v.nonEmpty(), v.description("The file's name")) }),
    execute({ file }: { file: string }, { ctx }) {
      const id = `s${ctx.size + 1}`;
      return { id, ...save(ctx, id, "queued", { file, percent: 0 }) };
    },
  },
  transitions: {
    start: {
      from: "queued",
      to: "running",
      title: "Start",
      internal: true,
      execute: (_, { ctx, id, current }) => save(ctx, id, "running", current.view),
    },
    advance: {
      from: "running",
      title: "Advance",
      internal: true,
      execute: (_, { ctx, id, current: { view } }) =>
        save(ctx, id, "running", { ...view, percent: view.percent + 25 }),
    },
    finish: {
      from: "running",
      to: "done",
      title: "Finish",
      internal: true,
      execute: (_, { ctx, id, current }) => save(ctx, id, "done", { ...current.view, percent: 100 }),
    },
    cancel: {
      from: ["queued", "running"],
      to: "cancelled",
      title: "Cancel",
      description: "Stop a scan.",
      execute: (_, { ctx, id, current }) => save(ctx, id, "cancelled", current.view),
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
