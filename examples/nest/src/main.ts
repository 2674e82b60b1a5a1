// REST is under /v1, MCP at /mcp and tRPC under /trpc. Try it with the token "ada-token":
//   npm install && npm start
//   curl -H 'Authorization: Bearer ada-token' --json '{"customer":"a@example.com","cents":500}' \
//     http://127.0.0.1:3000/trpc/invoicesCreate
import process from "node:process";
import { kitRouter } from "@afford/chat-kit/express";
import { toTrpcRouter } from "@afford/chat-kit/trpc";
import { NestFactory } from "@nestjs/core";
import { initTRPC } from "@trpc/server";
import { createExpressMiddleware } from "@trpc/server/adapters/express";
import { AppModule } from "./app.module.ts";
import { kitOf } from "./kit.ts";
import { tokenIn } from "./sign-in.guard.ts";

const app = await NestFactory.create(AppModule, { logger: ["error", "warn"] });
app.setGlobalPrefix("v1");

const kit = await kitOf(app);
app.use(kitRouter(kit, { name: "invoices", version: "1.0.0" }));

const t = initTRPC.context<{ token?: string }>().create();
const router = toTrpcRouter(kit, t, { auth: (ctx) => ctx });
app.use(
  "/trpc",
  createExpressMiddleware({ router, createContext: ({ req }) => ({ token: tokenIn(req.headers) }) }),
);

await app.listen(process.env.PORT ?? 3000, "127.0.0.1");
console.log(await app.getUrl());
