import { Buffer } from "node:buffer";
import { connect } from "node:net";

export const LIMIT = 4 * 1024 * 1024;

/** A `tools/call` of the 2025 protocol. */
export const toolCall = (name: string, args?: unknown, id = 1) => ({
  jsonrpc: "2.0",
  id,
  method: "tools/call",
  params: { name, arguments: args },
});

/** The JSON of `wrap({ text })`, with as much text as makes it `size` bytes. */
export function sized(size: number, wrap: (args: object) => unknown = (args) => args) {
  const length = size - JSON.stringify(wrap({ text: "" })).length;
  return { length, json: JSON.stringify(wrap({ text: "x".repeat(length) })) };
}

/** One piece of a chunked body. The empty one ends it. */
export const chunk = (data: string | Uint8Array) =>
  Buffer.concat(
    [`${Buffer.byteLength(data).toString(16)}\r\n`, data, "\r\n"].map((part) => Buffer.from(part)),
  );

/** The two protocols, each with how to address a call and where its answers keep the envelope and the error. */
export const PROTOCOLS = [
  {
    protocol: "HTTP",
    url: (host: { api: string }, name: string) => `${host.api}/${name}`,
    body: (_name: string, args?: unknown) => args,
    envelope: (body) => body,
    error: (body) => body.error,
  },
  {
    protocol: "MCP",
    url: (host: { mcp: string }) => host.mcp,
    body: toolCall,
    envelope: (body) => body.result.structuredContent,
    error: (body) => body.error?.data ?? body.result.structuredContent.error,
  },
];

/**
 * Posts over a bare socket, for what `fetch` won't send: a Host of our choosing, or a body that never ends.
 * `answer` is the JSON reply, as soon as it is whole.
 */
export function rawPost(
  url: string,
  headers: Record<string, string | number>,
  ...parts: (string | Uint8Array)[]
) {
  const { host, hostname, port, pathname } = new URL(url);
  const socket = connect(Number(port), hostname);
  const lines = Object.entries({ host, "content-type": "application/json", ...headers })
    .map(([name, value]) => `${name}: ${value}\r\n`);
  // Deno notices that a caller has left only if the body came in one packet with the headers.
  socket.cork();
  socket.write(`POST ${pathname} HTTP/1.1\r\n${lines.join("")}\r\n`);
  for (const part of parts) socket.write(part);
  socket.uncork();

  let text = "";
  const answer = new Promise<{ status: number; body }>((resolve, reject) => {
    socket.setEncoding("utf8").on("data", (data) => {
      text += data;
      if (headers.accept === "text/event-stream") return;
      try {
        const body = JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
        resolve({ status: Number(text.split(" ")[1]), body });
      } catch {
        // The rest is on its way.
      }
    }).on("error", reject).on("close", () => reject(new Error(`The connection closed after: ${text}`)));
  }).finally(() => socket.destroy());
  return {
    answer,
    hangUp(how: "destroy" | "resetAndDestroy" = "destroy") {
      answer.catch(() => {});
      socket[how]();
    },
  };
}

/** Posts a whole JSON body over a bare socket. */
export function rawJson(url: string, body: unknown, headers: Record<string, string> = {}) {
  const json = JSON.stringify(body);
  return rawPost(url, { "content-length": Buffer.byteLength(json), ...headers }, json);
}

/** A response's status and JSON. */
export async function read(reply: Promise<Response>) {
  const response = await reply;
  return { status: response.status, headers: response.headers, body: await response.json() };
}
