import { toTrpcRouter } from "@afford/chat-kit/trpc";
import { createTRPCClient, httpBatchLink } from "@trpc/client";
import { initTRPC } from "@trpc/server";
import { createHTTPHandler } from "@trpc/server/adapters/standalone";
import { bearer, serve } from "./servers.ts";

/** A kit inside a tRPC server that has a procedure, and an error formatter, of its own. */
export async function serveTrpc(kit, auth = (ctx) => ctx) {
  const t = initTRPC.context().create({
    isDev: true,
    errorFormatter: ({ shape }) => ({ ...shape, data: { ...shape.data, own: true } }),
  });
  const own = t.router({ health: t.procedure.query(() => "fine") });
  const heard = { requests: 0, codes: [] as string[] };
  const server = await serve(createHTTPHandler({
    router: t.mergeRouters(own, toTrpcRouter(kit, t, { auth })),
    middleware: (_request, _response, next) => (heard.requests++, next()),
    createContext: ({ req }) => ({ token: req.headers.authorization?.slice("Bearer ".length) }),
    onError: ({ error }) => heard.codes.push(error.code),
  }));
  const clientFor = (token?: string) =>
    createTRPCClient({ links: [httpBatchLink({ url: server.url, headers: bearer(token) })] });
  return { ...server, heard, clientFor };
}
