// The least that could answer: no protocol, no checks and no errors. `onExpress` puts Express in front.
import { Buffer } from "node:buffer";
import express from "express";
import { parseAndRun, toolResult, toolsByHand } from "../work/orders.mjs";
import { TOOL } from "../work/records.mjs";
import { directCall } from "../work/requests.mjs";

/** An Express app with one middleware and no body parser. */
export function expressApp(middleware) {
  return express().disable("x-powered-by").use(middleware);
}

/** Reads a JSON body, and sends the string or bytes that `answer` makes of it. */
export function serve({ onExpress }, answer) {
  function listener(request, response) {
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk)).on("end", () => {
      const body = answer(JSON.parse(Buffer.concat(chunks)), request);
      response.writeHead(200, {
        "content-type": "application/json",
        "content-length": Buffer.byteLength(body),
      });
      response.end(body);
    });
  }
  return { listener: onExpress ? expressApp(listener) : listener };
}

const toolsByName = (count) => new Map(toolsByHand(count).map((tool) => [tool.name, tool]));

export function mcp(options) {
  const tools = toolsByName(options.tools);
  return serve(options, ({ id, params }) => {
    const result = toolResult(parseAndRun(tools.get(params.name), params.arguments));
    return JSON.stringify({ jsonrpc: "2.0", id, result });
  });
}

export function api(options) {
  const tools = toolsByName(options.tools);
  return serve(
    options,
    (args, { url }) => JSON.stringify(parseAndRun(tools.get(url.slice("/api/kit/".length)), args)),
  );
}

export function direct({ tools }) {
  const tool = toolsByName(tools).get(TOOL);
  return { call: directCall((args) => parseAndRun(tool, args)) };
}
