// Sends a request into a Nest app, in this process and with no network.
import { createServer, type IncomingMessage, request } from "node:http";
import { type Duplex, duplexPair, Readable } from "node:stream";
import { hasStarted, type NestApp } from "./app.ts";
import { markOf } from "./decorator.ts";

/** The part of Nest's `ExecutionContext` that is used here. */
interface GuardContext {
  getHandler(): unknown;
  getArgByIndex(index: 0): { socket: object } | undefined;
}

/** A `fetch` that reaches only the route of the named capability. */
export type Inject = (name: string, url: string, init: RequestInit) => Promise<Response>;

const BODILESS = [204, 205, 304];

/** Prepares an app that has not started for injected requests. */
export function injectorFor(app: NestApp): Inject {
  const calls = new WeakMap<object, { name: string; isWrongRoute: boolean }>();
  // An argument can make the path match another route, as the id "export" does for /invoices/export.
  app.useGlobalGuards({
    canActivate(context: GuardContext): boolean {
      const call = calls.get(context.getArgByIndex(0)?.socket as object);
      if (!call) return true;
      call.isWrongRoute = markOf(context.getHandler())?.name !== call.name;
      return !call.isWrongRoute;
    },
  });
  // This server never listens. It parses plain HTTP, which the app's own server can't do if it uses TLS.
  const server = createServer((request, response) => app.getHttpServer().emit("request", request, response));

  return async (name, url, init) => {
    if (!hasStarted(app)) throw new Error("The Nest app has not started: await app.listen() or app.init()");
    await app.getHttpAdapter().getInstance().ready?.();
    const [clientSide, serverSide] = connection();
    const call = { name, isWrongRoute: false };
    calls.set(serverSide, call);
    server.emit("connection", serverSide);
    const incoming = await exchange(clientSide, url, init);
    if (!call.isWrongRoute) return toResponse(incoming);
    incoming.resume();
    return Response.json({ message: "Not Found" }, { status: 404 });
  };
}

/** The two ends of a connection. It has no address, since loopback would make every caller look local. */
function connection(): [Duplex, Duplex] {
  const [clientSide, serverSide] = duplexPair();
  clientSide.on("close", () => serverSide.destroy());
  serverSide.on("close", () => serverSide.writableFinished || clientSide.destroy());
  // Routes tune their socket, as with `request.setTimeout()`.
  const ignore = (): Duplex => serverSide;
  return [
    clientSide,
    Object.assign(serverSide, { setTimeout: ignore, setNoDelay: ignore, setKeepAlive: ignore }),
  ];
}

function exchange(socket: Duplex, url: string, init: RequestInit): Promise<IncomingMessage> {
  const body = init.body as string | undefined;
  const headers = new Headers(init.headers);
  // Node gives the body of a DELETE no length by itself.
  if (body !== undefined) headers.set("content-length", String(new TextEncoder().encode(body).length));
  return new Promise((resolve, reject) => {
    request(url, {
      method: init.method,
      headers: Object.fromEntries(headers),
      signal: init.signal ?? undefined,
      createConnection: () => socket,
    }, resolve).on("error", reject).end(body);
  });
}

function toResponse(incoming: IncomingMessage): Response {
  const status = incoming.statusCode!;
  const headers = Object.entries(incoming.headers).map((
    [name, value],
  ): [string, string] => [name, `${value}`]);
  if (!BODILESS.includes(status)) {
    return new Response(Readable.toWeb(incoming) as ReadableStream, { status, headers });
  }
  incoming.resume();
  return new Response(null, { status, headers });
}
