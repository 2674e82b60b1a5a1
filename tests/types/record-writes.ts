// Checked by the compiler, never run.
import { createKit, defineResource as defineExplicitly, initKit } from "@afford/chat-kit";
import { z } from "zod";
import type { RecordWriteOf } from "../../src/core/declare/api.ts";

type Same<A, B> = [A, B] extends [B, A] ? true : false;
declare function writesOf<Api>(
  kit: { "~api"?: Api },
): { are<Wanted>(proof: Same<RecordWriteOf<Api>, Wanted>): void };

const { defineResource, defineCapability } = initKit<object, string>();
const common = { states: ["open"], view: z.object({}), load: () => null } as const;
const options = { ctx: {}, principal: () => "me" };

const bill = defineResource({
  ...common,
  name: "bill",
  history: true,
  live: true,
  list: { title: "", execute: () => ({ items: [] }) },
  create: { title: "", execute: () => ({ id: "b", state: "open", view: {} }) },
  transitions: {
    pay: { from: "open", title: "", bulk: true, execute: (_, { current }) => current },
    expire: { from: "open", title: "", internal: true, execute: (_, { current }) => current },
  },
  queries: { copy: { title: "", execute: (_, { current }) => current } },
});
const plain = defineResource({ ...common, name: "plain" });
const explicit = defineExplicitly<object, string, object, "open">({ ...common, name: "explicit" });
const sweep = defineCapability({ name: "sweep", title: "", view: z.null(), execute: () => ({ data: null }) });

writesOf(createKit({ ...options, resources: [bill, plain], capabilities: [sweep], operator: () => true }))
  .are<"bill_create" | "bill_pay" | "bill_expire">(true);
writesOf(createKit({ ...options, resources: [plain] })).are<never>(true);
writesOf(createKit({ ...options, resources: [bill, explicit] })).are<string>(true);
