// Checked, never run: each `@ts-expect-error` is something that must not compile, on that very line.
import {
  type Action,
  type AuthInfo,
  type CallResult,
  createKit,
  defineCapability,
  defineLifecycle,
  defineResource,
  type Envelope,
  initKit,
  type Kit,
  type Resource,
  toMermaid,
} from "@afford/chat-kit";
import { toAiSdkTools, toolsContextFor } from "@afford/chat-kit/agent";
import { connectKit } from "@afford/chat-kit/remote";
import { race } from "@afford/chat-kit/testing";
import { generateText, type ToolSet } from "ai";
import * as v from "valibot";
import { z } from "zod";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function typeOf<Actual>(value: Actual): { is<Wanted>(proof: Same<Actual, Wanted>): void };

interface Ctx {
  db: { find(id: string): { state: "draft" | "sent"; view: { cents: string; at: Date } } | null };
}
interface User {
  id: string;
}
declare const ctx: Ctx;
declare const action: Action;

const kitFor = initKit<Ctx, User>();
const view = z.object({ cents: z.string().transform(Number), at: z.date() });
const states = ["draft", "sent", "paid"] as const;
const load = (id: string, { ctx }: { ctx: Ctx }) => ctx.db.find(id);

// The inferred typing.

const bill = kitFor.defineResource({
  name: "bill",
  states: ["draft", "sent", "paid"],
  view,
  load: (id, { ctx, principal }) => (typeOf(principal).is<User>(true), ctx.db.find(id)),
  policy: ({ name }, { view }, user) => name !== "pay" || view.cents !== user.id || { reason: "No" },
  describe: (data, state) => (typeOf(data).is<{ cents: number; at: string }>(true), state),
  create: {
    title: "New",
    input: v.object({ cents: v.string() }),
    execute: ({ cents }) => ({ id: "b", state: "draft", view: { cents, at: new Date() } }),
  },
  list: { title: "All", execute: () => ({ items: [], next_cursor: null }) },
  transitions: {
    send: {
      from: "draft",
      to: "sent",
      title: "Send",
      execute(input, { current }) {
        typeOf(current.state).is<"draft">(true);
        typeOf(current.view.cents).is<string>(true); // as `load` returned it, before the view's transform
        // @ts-expect-error it has no input
        input.note;
        return { state: "sent", view: current.view };
      },
    },
    pay: {
      from: ["draft", "sent"],
      to: ["sent", "paid"],
      title: "Pay",
      input: z.object({ on: z.date(), tip: z.number().default(0) }),
      confirm: ({ tip }, { view }) => `${tip.toFixed()} on ${view.cents}?`,
      when: ({ state }) => (typeOf(state).is<"draft" | "sent">(true), true),
      async execute(input, { current, effectKey, progress }) {
        typeOf(input).is<{ on: Date; tip: number }>(true);
        await progress({ message: effectKey });
        return { state: "paid", view: current.view };
      },
    },
  },
  queries: {
    quote: {
      title: "Quote",
      input: z.object({ in: z.string() }),
      execute: (_, { current }) => ({ view: current.view }),
    },
  },
});

const ping = kitFor.defineCapability({
  name: "ping",
  title: "Ping",
  input: z.object({ n: z.number() }),
  view: z.object({ big: z.bigint() }),
  execute: ({ n }) => ({ data: { big: BigInt(n) } }),
});

const bare = kitFor.defineResource({ name: "bare", states, view, load });

kitFor.defineResource({
  name: "mistyped",
  states,
  view,
  load,
  transitions: {
    good: {
      from: "draft",
      to: "sent",
      title: "",
      execute: (_, { current }) => ({ ...current, state: "sent" }),
    },
    bad: {
      // @ts-expect-error a mistyped state is reported here, and nowhere else
      from: "snet",
      to: "paid",
      title: "",
      execute: (_, { current }) => ({ ...current, state: "paid" }),
    },
  },
});

kitFor.defineResource({
  name: "wrong",
  states,
  view,
  // @ts-expect-error `load` returns one of the states
  load: () => ({ state: "lost", view: { cents: "1", at: new Date() } }),
  transitions: {
    // @ts-expect-error the returned state is held to `to`
    a: { from: "draft", to: "sent", title: "", execute: (_, { current }) => ({ ...current, state: "paid" }) },
    // @ts-expect-error the returned view is held to the schema
    b: { from: "draft", to: "sent", title: "", execute: () => ({ state: "sent", view: { cents: 1 } }) },
  },
});

// @ts-expect-error a mistyped hook would never run
kitFor.defineResource({ name: "typo", states, view, load, polcy: () => true });

// The explicit typing.

type State = typeof states[number];
const lifecycle = defineLifecycle({
  states,
  initial: "draft",
  transitions: [{ name: "go", from: "draft", to: "sent" }],
});
// @ts-expect-error not a state
lifecycle.can("draft", "lost");

const job = defineResource<Ctx, User, { n: number }, State>({
  name: "job",
  lifecycle,
  view: v.object({ n: v.optional(v.number(), 0) }),
  load: () => null,
  transitions: {
    go: {
      from: "draft",
      to: "sent",
      title: "Go",
      input: v.object({ n: v.number() }),
      execute: (input: { n: number }, { ctx }) => ({ state: ctx.db.find("") ? "sent" : "paid", view: input }),
    },
    // @ts-expect-error not a state
    stop: { from: "draft", to: "lost", title: "Stop", execute: (_, { current }) => current },
  },
});
const echo = defineCapability<Ctx, User, string>({
  name: "echo",
  title: "Echo",
  input: z.object({ text: z.string() }),
  view: z.string(),
  execute: ({ text }: { text: string }) => ({ data: text }),
});
toMermaid(job);

// The kit.

const kit = createKit({
  resources: [bill, bare],
  capabilities: [ping],
  ctx,
  principal: (auth: AuthInfo | undefined) => auth?.token ? { id: auth.token } : null,
  visible: (_, user) => (typeOf(user.id).is<string>(true), true),
});
const mixed = createKit({
  resources: [bill, job],
  capabilities: [echo],
  ctx,
  principal: () => Promise.resolve({ id: "" }),
});

// @ts-expect-error the resource needs a db
createKit({ resources: [bill], ctx: {}, principal: () => ({ id: "" }) });
// @ts-expect-error the resource needs a User
createKit({ resources: [bill], ctx, principal: () => "me" });

type Data = { cents: number; at: string };
typeOf(await kit.call("bill_send", { id: "b" })).is<Envelope<Data, "sent">>(true);
typeOf(await kit.call("bill_get", { id: "b" })).is<Envelope<Data, State>>(true);
typeOf((await kit.call("bill_list", {})).items[0].data).is<Data>(true);
typeOf((await kit.call("bill_list", {})).items[0].id).is<string>(true);
typeOf((await kit.call("bill_send", { id: "b" })).id).is<string>(true);
typeOf((await kit.call("ping", { n: 1 })).id).is<string | null>(true);
typeOf((await kit.call(action.capability) as Envelope).id).is<string | null>(true);
typeOf<Envelope>(await kit.call("bill_send", { id: "b" }));
typeOf((await race(2, () => kit.call("bill_send", { id: "b" }))).won[0].data).is<Data>(true);
typeOf<CallResult>(await kit.call("bill_list", {}));

const annotated = createKit({ resources: [bill as Resource<Ctx, User>], ctx, principal: () => ({ id: "" }) });
typeOf(await annotated.call("bill_get", { id: "b" })).is<CallResult>(true);
typeOf((await kit.call("ping", { n: 1 })).data).is<{ big: string }>(true);
typeOf((await mixed.call("bill_send", { id: "b" })).state).is<"sent">(true);
typeOf(await mixed.call("job_go", { id: "j", n: 1 })).is<CallResult>(true);
typeOf(await kit.call(action.capability, action.args)).is<CallResult>(true);
await kit.call("bill_pay", {
  id: "b",
  on: new Date(),
  if_version: 1,
  idempotency_key: "k",
  confirm_token: "t",
});
await kit.call("bill_pay", { id: "b", on: "2026-01-01" }, { token: "t" }, { idempotencyKey: "k" });
await kit.call("bill_create", { cents: "1", idempotency_key: "k" });
await kit.call("bill_quote", { id: "b", in: "EUR" });
// @ts-expect-error no such capability
await kit.call("bill_sned", { id: "b" });
// @ts-expect-error it declares no list
await kit.call("bare_list", {});
// @ts-expect-error the id is missing
await kit.call("bill_send", {});
// @ts-expect-error the input is missing
await kit.call("bill_pay", { id: "b" });
// @ts-expect-error a field has the wrong type
await kit.call("ping", { n: "1" });

const plain: Kit[] = [kit, mixed];
export const wrapped: Kit = {
  ...kit,
  call: (name, args, auth, options) => plain[0].call(name, args, auth, options),
};
export const tools: ToolSet = toAiSdkTools(kit);
const userTools = toAiSdkTools(kit, { auth: (user: User) => ({ token: user.id }) });
export const anyTools: ToolSet = userTools;
const generation = { model: "", prompt: "", tools: userTools };
generateText(generation);
generateText({ ...generation, toolsContext: toolsContextFor(userTools, { id: "" }) });
// @ts-expect-error the context is the one that `auth` takes
generateText({ ...generation, toolsContext: toolsContextFor(userTools, { id: 1 }) });

const client = await connectKit<typeof kit>({ baseUrl: "" });
typeOf(await client.call("bill_send", { id: "b" })).is<Envelope<Data, "sent">>(true);
// @ts-expect-error the client knows the names too
await client.call("bill_sned", { id: "b" });
typeOf(await connectKit({ baseUrl: "" })).is<Kit>(true);

// A transition that keeps its state, and a policy that knows the transitions' names.

const door = kitFor.defineResource({
  name: "door",
  states,
  view,
  load,
  policy: ({ name }) => (typeOf(name).is<"note" | "send" | "slip">(true), true),
  list: { title: "", execute: () => ({ items: [] }) },
  transitions: {
    note: { from: ["draft", "sent"], title: "", execute: (_, { current }) => current },
    send: {
      from: "draft",
      to: "sent",
      title: "",
      execute: (_, { current }) => ({ ...current, state: "sent" }),
    },
    // @ts-expect-error with no `to`, it must keep its state
    slip: { from: "draft", title: "", execute: (_, { current }) => ({ ...current, state: "sent" }) },
  },
});
const doors = createKit({ resources: [door], ctx, principal: () => ({ id: "" }) });
doors.call("door_note", { id: "" }).then(({ state }) => typeOf(state).is<"draft" | "sent">(true));
doors.call("door_send", { id: "" }).then(({ state }) => typeOf(state).is<"sent">(true));
doors.call("door_list").then(({ items }) => typeOf(items[0].data.cents).is<number>(true));
// @ts-expect-error it needs an id
doors.call("door_note");

// A wrapper that is generic in the name keeps its types.

export async function cents<Name extends "door_note" | "door_send">(name: Name): Promise<number> {
  return (await doors.call(name, { id: "" })).data.cents;
}
typeOf(await doors.call(action.capability)).is<CallResult>(true);
typeOf((await doors.call("door_list", undefined, { token: "t" })).items[0].data).is<Data>(true);

// A transition that removes its record needs only a view.

declare const flag: boolean;
kitFor.defineResource({
  name: "gone",
  states,
  view,
  load,
  transitions: {
    a: { from: "draft", title: "", removes: true, execute: (_, { current }) => ({ view: current.view }) },
    b: { from: "draft", title: "", removes: true, execute: (_, { current }) => current },
    c: { from: "draft", title: "", removes: flag, execute: (_, { current }) => current },
    // @ts-expect-error one that stays needs a state
    d: { from: "draft", title: "", execute: (_, { current }) => ({ view: current.view }) },
    // @ts-expect-error a state that it does return is held to `to`
    e: { from: "draft", title: "", removes: true, execute: (_, c) => ({ ...c.current, state: "paid" }) },
  },
});
defineResource<Ctx, User, { n: number }, State>({
  name: "gone",
  states,
  view: z.object({ n: z.number() }),
  load: () => null,
  transitions: { a: { from: "draft", title: "", removes: true, execute: () => ({ view: { n: 1 } }) } },
});
