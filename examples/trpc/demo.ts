// The expenses product inside a tRPC server, and a typed client that calls it.
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { toTrpcRouter } from "@afford/chat-kit/trpc";
import { createTRPCClient, httpBatchLink, safe } from "@trpc/client";
import { initTRPC } from "@trpc/server";
import { createHTTPServer } from "@trpc/server/adapters/standalone";
import { createExpensesKit } from "../expenses/kit.ts";

const t = initTRPC.context<{ token: string | undefined }>().create();

const router = t.mergeRouters(
  t.router({ health: t.procedure.query(() => "ok") }),
  toTrpcRouter(createExpensesKit(), t, { auth: ({ token }) => ({ token }) }),
);

const server = createHTTPServer({
  router,
  createContext: ({ req }) => ({ token: req.headers.authorization?.replace(/^Bearer /i, "") }),
}).listen(0, "127.0.0.1");
await once(server, "listening");

const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
const client = createTRPCClient<typeof router>({
  links: [httpBatchLink({ url, headers: { authorization: "Bearer manager" } })],
});

const { items } = await client.expenseList.query({ state: "submitted" });
for (const { id, data } of items) {
  const [approved, error] = await safe(client.expenseApprove.mutate({ id: id! }));
  console.log(`${data.title}: ${approved?.state ?? `${error?.data?.kit?.code}, ${error?.message}`}`);
}
server.close().closeAllConnections();
