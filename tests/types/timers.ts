// Checked by the compiler, never run.
import { createKit, type Failure, initKit, type LastError } from "@afford/chat-kit";
import { z } from "zod";

const { defineResource } = initKit<object, { id: string }>();
const is = <T>(value: T) => value;
const common = { states: ["running", "done"], view: z.object({ by: z.date() }), load: () => null } as const;

const job = defineResource({
  ...common,
  name: "job",
  history: { when: ({ view }, { id }) => view.by.getTime() > id.length, callers: true },
  working: { states: ["running"], cancel: "finish" },
  transitions: {
    finish: {
      from: "running",
      to: "done",
      title: "Finish",
      input: z.object({ note: z.string().optional() }),
      due: ({ state, view }) => (is<"running">(state), view.by),
      summary: ({ note }) => note?.trim(),
      execute: (_, { current }) => ({ ...current, state: "done" }),
    },
  },
});
const live = defineResource({ ...common, name: "live", live: true });
const plain = defineResource({ ...common, name: "plain" });

const kit = createKit({
  resources: [job, live, plain],
  ctx: {},
  principal: () => ({ id: "ada" }),
  system: ({ tenant = "" }) => ({ id: tenant }),
});

is<string | null>((await kit.call("job_history", { id: "j1", cursor: "1" })).data.entries[0].from);
is<"running" | "done">((await kit.call("job_wait", { id: "j1" })).state);
is<string>((await kit.call("live_wait", { id: "j1", since: "0" })).data.by);
// @ts-expect-error: it has no history
await kit.call("live_history", { id: "j1" });
// @ts-expect-error: it is neither live nor working
await kit.call("plain_wait", { id: "j1" });

// @ts-expect-error: no such state
defineResource({ ...common, name: "a", working: { states: ["busy"] } });
defineResource({
  ...common,
  name: "a",
  // @ts-expect-error: no such transition
  working: { states: ["running"], cancel: "stop" },
  transitions: { note: { from: "running", title: "Note", execute: (_, { current }) => current } },
});
// @ts-expect-error: `system` returns a principal
createKit({ resources: [job], ctx: {}, principal: () => ({ id: "ada" }), system: () => "system" });

defineResource({
  ...common,
  name: "a",
  transitions: {
    send: { from: "running", title: "", retry: { otherwise: "stop" }, execute: (_, { current }) => current },
    resend: {
      from: "running",
      title: "",
      // @ts-expect-error: no such transition
      retry: { attempts: 2, otherwise: "stpo" },
      execute: (_, { current }) => current,
    },
    stop: {
      from: "running",
      title: "",
      execute: (_, { current, error }) => (is<LastError | undefined>(error), current),
    },
  },
});

// The operator's view.

const operated = createKit({
  resources: [job],
  ctx: {},
  principal: () => ({ id: "ada" }),
  operator: ({ id }) => id.startsWith("ops"),
});
is<Failure>((await operated.call("failure_list", { state: "parked" })).items[0].data);
is<number>((await operated.call("failure_list")).items[0].data.attempts);
is<"retrying" | "parked">((await operated.call("failure_get", { id: "f" })).state);
is<"retrying">((await operated.call("failure_retry", { id: "f" })).state);
is<"retrying">((await operated.call("failure_retry_many", { ids: ["f"] })).items[0].state);
is<string>((await operated.call("failure_dismiss", { id: "f", confirm_token: "t" })).data.record_id);
is<string>((await operated.call("failure_dismiss_many", { ids: ["f"] })).items[0].data.name);
is<"done">((await operated.call("job_finish", { id: "j1" })).state);
// @ts-expect-error: no such state
await operated.call("failure_list", { state: "done" });
// @ts-expect-error: this kit has no `operator`
await kit.call("failure_list", {});
// @ts-expect-error: `operator` can't be async
createKit({ ctx: {}, principal: () => "ada", operator: () => Promise.resolve(true) });
