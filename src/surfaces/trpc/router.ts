import type { Awaitable } from "../../base/awaitable.ts";
import { invalidInput } from "../../contract/arguments.ts";
import type { AuthInfo, CallOptions, Kit } from "../../contract/kit.ts";
import { startMemoryWorker } from "../../contract/memory-worker.ts";
import { servedAuthFor } from "../../contract/served-auth.ts";
import type { CallResult } from "../../contract/wire.ts";
import { formatRefusal, toTrpcError } from "./errors.ts";
import type { ContextOf, TrpcRoot, TrpcRouter, TrpcStreamEvent } from "./types.ts";

/** The options of `toTrpcRouter`. */
export interface TrpcOptions<Context> {
  /** Returns the caller's credentials, from your own tRPC context. */
  auth(ctx: Context): Awaitable<AuthInfo | undefined>;
}

/** What tRPC gives a procedure. */
interface ResolverOptions {
  ctx: unknown;
  input: unknown;
  signal?: AbortSignal;
}

/** The part of tRPC's procedure builder that is used here. */
type Builder =
  & Record<"query" | "mutation" | "subscription", (resolve: (request: ResolverOptions) => unknown) => unknown>
  & { errors?(format: typeof formatRefusal): Builder; input(parse: (input: unknown) => unknown): Builder };

/**
 * Creates a router with a procedure for each of a kit's capabilities: a query for a read, and a mutation for a
 * write. It requires tRPC 11.23 or later.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { toTrpcRouter } from "@afford/chat-kit/trpc";
 * import { initTRPC } from "@trpc/server";
 *
 * declare const kit: Kit;
 *
 * const t = initTRPC.context<{ token: string }>().create();
 * const router = toTrpcRouter(kit, t, { auth: (ctx) => ({ token: ctx.token }) });
 * ```
 */
export function toTrpcRouter<Served extends Kit, Root extends TrpcRoot>(
  kit: Served,
  t: Root,
  options: TrpcOptions<ContextOf<Root>>,
): TrpcRouter<Served, Root> {
  // The types of the router come from the kit's, and not from what tRPC infers here.
  const { procedure, router } = t as unknown as { procedure?: Builder; router(procedures: object): never };
  if (!procedure?.errors) {
    throw cannotCreate("it needs what initTRPC.create() returns, in tRPC 11.23 or later");
  }
  if (typeof options?.auth !== "function") {
    throw cannotCreate("it needs `auth`, a function from your context to the caller");
  }
  const builder = procedure.errors(formatRefusal).input((input) => input);
  const servedAuth = servedAuthFor(kit);

  async function call(
    name: string,
    { ctx, input, signal }: ResolverOptions,
    onProgress?: CallOptions["onProgress"],
  ): Promise<CallResult> {
    try {
      // tRPC accepts a form, which a page of another site can send with the visitor's cookies.
      if (input instanceof FormData || input instanceof ReadableStream) {
        throw invalidInput([{ path: "", message: "expected the arguments as one JSON object" }]);
      }
      const auth = servedAuth(await options.auth(ctx));
      return await kit.call(name, input, auth, { surface: "trpc", signal, onProgress });
    } catch (thrown) {
      throw toTrpcError(thrown);
    }
  }

  const procedures = new Map<string, unknown>();
  function add(name: string, built: unknown): void {
    if (procedures.has(name)) {
      throw cannotCreate(`two procedures would be named "${name}"; rename a capability`);
    }
    procedures.set(name, built);
  }
  for (const { name, read_only, chunk_schema } of kit.list()) {
    const camelCase = name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
    add(camelCase, builder[read_only ? "query" : "mutation"]((request) => call(name, request)));
    // A client repeats a subscription when its connection drops, so a write gets no subscription.
    if (!read_only || !chunk_schema) continue;
    add(
      `${camelCase}Stream`,
      builder.subscription((request) => eventsOf((onProgress) => call(name, request, onProgress))),
    );
  }
  startMemoryWorker(kit);
  return router(Object.fromEntries(procedures));
}

/** A call's progress and then its result. The call waits for each report to be read. */
async function* eventsOf(
  run: (onProgress: CallOptions["onProgress"]) => Promise<CallResult>,
): AsyncIterable<TrpcStreamEvent> {
  const { readable, writable } = new TransformStream<TrpcStreamEvent, TrpcStreamEvent>();
  const writer = writable.getWriter();
  const result = run((progress) => writer.write({ progress }));
  // `close` fails if the subscriber has left, and the call's own failure is thrown below.
  result.finally(() => writer.close()).catch(() => {});
  yield* readable;
  yield { result: await result };
}

function cannotCreate(reason: string): TypeError {
  return new TypeError(`Cannot create the tRPC router: ${reason}`);
}
