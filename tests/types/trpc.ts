// Checked by the compiler, never run.
import { createKit, initKit } from "@afford/chat-kit";
import { capabilitiesFromOpenApi } from "@afford/chat-kit/openapi";
import { toTrpcRouter } from "@afford/chat-kit/trpc";
import { createTRPCClient, safe } from "@trpc/client";
import { initTRPC } from "@trpc/server";
import { fetchRequestHandler } from "@trpc/server/adapters/fetch";
import { z } from "zod";
import { createExpensesKit } from "../../examples/expenses/kit.ts";
import { expense } from "../../examples/expenses/expense.ts";

const is = <T>(value: T) => value;
const t = initTRPC.context<{ token: string }>().create();
const expenses = toTrpcRouter(createExpensesKit(), t, { auth: (ctx) => ({ token: ctx.token }) });
// @ts-expect-error: the context has no such field
toTrpcRouter(createExpensesKit(), t, { auth: (ctx) => ({ token: ctx.user }) });

const router = t.mergeRouters(t.router({ health: t.procedure.query(() => 1) }), expenses);
fetchRequestHandler({
  router: expenses,
  endpoint: "",
  req: new Request(""),
  createContext: () => ({ token: "" }),
});
const client = createTRPCClient<typeof router>({ links: [] });

is<number>(await client.health.query());
is<"paid">((await client.expensePay.mutate({ id: "e4" })).state);
is<string>((await client.expenseGet.query({ id: "e4" })).data.created_at);
is<number>((await client.expenseList.query()).items[0].data.cents);
is<number>((await client.expenseExport.query()).data.rows);
await client.expenseHistory.query({ id: "e4" });
await client.expenseWait.query({ id: "e4" });
is<number>((await expenses.createCaller({ token: "" }).expenseList()).items.length);
is<"paid">((await t.createCallerFactory(router)({ token: "" }).expensePay({ id: "e4" })).state);
// @ts-expect-error: the id is missing
await client.expensePay.mutate({});
// @ts-expect-error: a wrong type
await client.expenseCreate.mutate({ title: "Taxi", cents: "12", category: "travel" });
// @ts-expect-error: a write is no query
await client.expensePay.query({ id: "e4" });
// @ts-expect-error: a read is no mutation
await client.expenseGet.mutate({ id: "e4" });
// @ts-expect-error: it has no chunk
client.expenseExportStream;

const nested = t.router({ expenses });
const [, error] = await safe(
  createTRPCClient<typeof nested>({ links: [] }).expenses.expenseSubmit.mutate({ id: "e6" }),
);
is<string | undefined>(error?.data?.kit?.code);

const { defineCapability } = initKit<object, { id: string; manages: boolean }>();
const common = { title: "", view: z.int(), chunk: z.object({ at: z.date() }), execute: () => ({ data: 1 }) };
const mixed = createKit({
  resources: [expense],
  capabilities: [
    defineCapability({ ...common, name: "read_log", readOnly: true }),
    defineCapability({ ...common, name: "write_log" }),
    ...capabilitiesFromOpenApi({}, { baseUrl: "", headers: ({ id }: { id: string }) => ({ "x-user": id }) }),
  ],
  ctx: null as unknown as Parameters<NonNullable<typeof expense["~types"]>["needs"]>[0]["ctx"],
  principal: () => ({ id: "", manages: true }),
});
await mixed.call("any_operation", { any: 1 });
const mixedRouter = toTrpcRouter(mixed, t, { auth: () => undefined });
const streams = createTRPCClient<typeof mixedRouter>({ links: [] });
streams.readLogStream.subscribe(undefined, {
  onData: (event) =>
    "result" in event ? is<number>(event.result.data) : is<string | undefined>(event.progress.data?.at),
});
is<number>((await streams.writeLog.mutate()).data);
// @ts-expect-error: a write is no query
await streams.writeLog.query();

const ping = defineCapability({ ...common, name: "ping", readOnly: true });
const small = createKit({ capabilities: [ping], ctx: {}, principal: () => ({ id: "", manages: true }) });
const inline = t.router({ kit: toTrpcRouter(small, t, { auth: () => undefined }) });
is<number>((await createTRPCClient<typeof inline>({ links: [] }).kit.ping.query()).data);

const operated = createKit({
  capabilities: [ping, defineCapability({ ...common, name: "sweep", internal: true })],
  ctx: {},
  principal: () => ({ id: "", manages: true }),
  operator: ({ manages }) => manages,
});
const operatedRouter = toTrpcRouter(operated, t, { auth: () => undefined });
const operator = createTRPCClient<typeof operatedRouter>({ links: [] });
is<string>((await operator.failureList.query()).items[0].data.record_id);
is<"retrying">((await operator.failureRetry.mutate({ id: "f" })).state);
// @ts-expect-error: it is internal
operator.sweep;
