// A mock of a model's API. A script decides each call, and knows only what the client has sent to this API.
import { EventEmitter, on, once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Driver, Json, Tool, ToolCall } from "./driver.ts";

export interface Model {
  /** The tools of a server that the model is offered, by the server's own names. */
  tools(server: string): Tool[];
  /** Calls a tool, and returns the result as the model gets it. */
  call(server: string, tool: string, args?: object): Promise<string>;
  /** The latest request, which holds the whole conversation. */
  context(): string;
}

/** Serves a model that follows a script. `result` is what the script returns. */
export async function startModel<Result>(driver: Driver, script: (model: Model) => Promise<Result>) {
  function reply(response: ServerResponse, call?: ToolCall): void {
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of driver.eventsFor(call)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  }

  const arrivals = new EventEmitter();
  const turns = on(arrivals, "turn");
  const server = createServer(async (request, response) => {
    const body = JSON.parse(await text(request) || "{}");
    // Clients also use the API for other things, such as counting tokens, and can do without them.
    if (!driver.toolsIn(body).length || /count_?tokens/i.test(request.url!)) {
      response.writeHead(404).end();
    } else arrivals.emit("turn", body, response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");

  async function play(): Promise<Result> {
    let [request, response]: [Json, ServerResponse] = (await turns.next()).value;
    let calls = 0;
    const result = await script({
      tools(server) {
        const prefix = driver.prefix(server);
        return driver.toolsIn(request).filter(({ name }) => name.startsWith(prefix))
          .map(({ name, schema }) => ({ name: name.slice(prefix.length), schema }));
      },
      async call(server, tool, args = {}) {
        reply(response, { id: `call_${++calls}`, server, tool, args });
        [request, response] = (await turns.next()).value;
        return driver.resultIn(request) ?? "";
      },
      context: () => JSON.stringify(request),
    });
    reply(response);
    return result;
  }
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, result: play() };
}
