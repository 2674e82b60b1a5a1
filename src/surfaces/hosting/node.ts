import { Buffer } from "node:buffer";
import { invalidInput } from "../../contract/arguments.ts";
import type { AuthInfo } from "../../contract/kit.ts";
import { tooLarge } from "./body.ts";
import { type Incoming, type Reply, splitTarget } from "./exchange.ts";

/**
 * The parts of Node's request that the kit reads. The type is structural, so that nobody needs
 * `@types/express`.
 */
export interface NodeRequest {
  /** The method. */
  method?: string;
  /** The target, from where the router is mounted. */
  url?: string;
  /** The whole target. */
  originalUrl?: string;
  /** `http` or `https`. */
  protocol?: string;
  /** The headers, by their names in lower case. */
  headers: Record<string, string | string[] | undefined>;
  /** What a body parser left. */
  body?: unknown;
  /** Whether the body has been read. */
  readableEnded: boolean;
  /** Lets the body flow. */
  resume(): unknown;
  /** Listens for the body, its end or its failure. */
  on(event: "data" | "end" | "error", listener: (chunk: Uint8Array | string) => void): unknown;
}

/** The parts of Node's response that the kit uses. */
export interface NodeResponse {
  /** Whether the whole response has been sent. */
  writableFinished: boolean;
  /** Whether the connection is gone. */
  destroyed: boolean;
  /** A header that the app has set. */
  getHeader(name: string): unknown;
  /** Sets a header. */
  setHeader(name: string, value: string | string[]): unknown;
  /** Sends the status and the headers. */
  writeHead(status: number, headers: Record<string, string>): unknown;
  /** Sends part of the body. */
  write(chunk: Uint8Array, written: () => void): unknown;
  /** Sends the rest of the body. */
  end(chunk?: string | Uint8Array): unknown;
  /** Drops the connection. */
  destroy(): unknown;
  /** Listens for an event. */
  on(event: "close", listener: () => void): unknown;
}

/** Node's request, as the servers read it. */
export class NodeIncoming implements Incoming {
  readonly method: string;
  readonly path: string;
  readonly query: string;
  readonly platform: NodeRequest;
  readonly #response: NodeResponse;
  #signal?: AbortSignal;
  #request?: Request;

  constructor(request: NodeRequest, response: NodeResponse) {
    ({ path: this.path, query: this.query } = splitTarget(request.url ?? "/"));
    this.method = request.method ?? "GET";
    this.platform = request;
    this.#response = response;
  }

  get signal(): AbortSignal {
    if (this.#signal) return this.#signal;
    const controller = new AbortController();
    const response = this.#response;
    if (response.destroyed) controller.abort();
    response.on("close", () => response.writableFinished || controller.abort());
    return this.#signal = controller.signal;
  }

  /**
   * The `req.auth` that the MCP SDK's `requireBearerAuth` sets. Other middleware sets it too, so its shape is
   * checked.
   */
  get verified(): AuthInfo | undefined {
    const { auth } = this.platform as { auth?: AuthInfo };
    return typeof auth?.token === "string" && Array.isArray(auth.scopes) ? auth : undefined;
  }

  get isParsed(): boolean {
    return this.platform.readableEnded;
  }

  header(name: string): string | null {
    return this.platform.headers[name]?.toString() ?? null;
  }

  request(): Request {
    if (this.#request) return this.#request;
    const { protocol = "http", url = "/", originalUrl = url, headers } = this.platform;
    // `URL` resolves dot segments and backslashes and Express does not, so a hook would check the wrong path.
    if (/\\|\/(\.|%2e){1,2}(\/|#|$)/i.test(splitTarget(originalUrl).path)) {
      throw invalidInput([{ path: "", message: "the path has a dot segment or a backslash" }]);
    }
    // Only the origin is taken from Host, so that it can't add to the path.
    const { origin } = new URL(`${protocol}://${this.header("host") ?? "localhost"}`);
    const entries = Object.keys(headers).filter((name) => name[0] !== ":")
      .map((name): [string, string] => [name, this.header(name)!]);
    return this.#request = new Request(origin + originalUrl, { method: this.method, headers: entries });
  }

  async body(maxBytes: number): Promise<Uint8Array | string | { parsed: unknown }> {
    const { readableEnded, body } = this.platform;
    if (!readableEnded) return await this.#read(maxBytes);
    return body instanceof Uint8Array || typeof body === "string" ? body : { parsed: body };
  }

  #read(maxBytes: number): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      // If the caller left while `auth` ran, no more events will come.
      if (this.#response.destroyed) return reject(new Error("The caller has gone"));
      const request = this.platform;
      const chunks: Uint8Array[] = [];
      let size = 0;
      request.on("data", (data) => {
        const chunk = typeof data === "string" ? Buffer.from(data) : data;
        if ((size += chunk.length) <= maxBytes) return void chunks.push(chunk);
        // The rest is read and dropped. After a reset, a client that is still sending would miss the refusal.
        chunks.length = 0;
        if (size - chunk.length <= maxBytes) reject(tooLarge(maxBytes));
      });
      request.on("end", () => resolve(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)));
      request.on("error", reject);
      request.resume();
    });
  }
}

/** Sends a reply. A stream goes at the pace of its reader, and is cancelled if the client disconnects. */
export async function send(
  { status, headers, cookies, body }: Reply,
  request: NodeRequest,
  response: NodeResponse,
): Promise<void> {
  // Under Deno, a refused body that stays unread stalls the connection's next request.
  if (!request.readableEnded) request.resume();
  const varied = headers.vary && response.getHeader("vary");
  if (varied) headers.vary = `${varied}, ${headers.vary}`;
  if (cookies?.length) {
    response.setHeader("set-cookie", [response.getHeader("set-cookie") ?? [], cookies].flat() as string[]);
  }
  if (Array.isArray(body)) {
    writeHead(response, status, headers);
    for (const chunk of body) response.write(chunk, () => {});
    return void response.end();
  }
  if (!(body instanceof ReadableStream)) {
    if (body !== null) headers["content-length"] = String(Buffer.byteLength(body));
    writeHead(response, status, headers);
    return void response.end(body ?? undefined);
  }
  const reader = body.getReader();
  let resume = (): void => {};
  const leave = (): Promise<void> => reader.cancel().catch(() => {}).then(() => resume());
  response.on("close", leave);
  if (response.destroyed) return leave();

  writeHead(response, status, headers);
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      await new Promise<void>((resolve) => response.write(chunk.value!, resume = resolve));
    }
    response.end();
  } catch {
    response.destroy();
  }
}

/**
 * Adapters such as serverless-http read the headers back, which works only for headers that `setHeader` set.
 */
function writeHead(response: NodeResponse, status: number, headers: Reply["headers"]): void {
  for (const name in headers) response.setHeader(name, headers[name]);
  response.writeHead(status, {});
}
