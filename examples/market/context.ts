import { initKit } from "@afford/chat-kit";
import type { PgDatabase, PgQueryResultHKT } from "drizzle-orm/pg-core";
import type { Mailer } from "./mailer.ts";
import type { Provider } from "./provider.ts";
import type { Shop, User } from "./users.ts";

export interface Ctx {
  /** Inside a write, this is the write's transaction. */
  db: PgDatabase<PgQueryResultHKT>;
  provider: Pick<Provider, "refund" | "checkoutUrl">;
  mailer: Pick<Mailer, "send">;
  /** Where each shop wants its webhooks, and the secret that signs them. */
  endpoints: Partial<Record<Shop, { url: string; secret: string }>>;
  /** How long a new order keeps its stock without being paid. */
  payWithinMs: number;
}

/** The part of a hook's context that says who is calling, and with which services. */
export interface Caller {
  ctx: Ctx;
  principal: User;
}

export const { defineResource } = initKit<Ctx, User>();
