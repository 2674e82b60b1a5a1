import { once } from "node:events";
import { createServer } from "node:net";
import { FastMCP } from "fastmcp";
import { toolsByHand } from "../work/orders.mjs";

/** fastmcp listens for itself, and doesn't say which port it got for 0. */
async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

export default async function ({ tools }) {
  // Its default logger writes a line for each request.
  const quiet = () => {};
  const logger = { debug: quiet, info: quiet, log: quiet, warn: quiet, error: console.error };
  const server = new FastMCP({ name: "orders", version: "1.0.0", logger });
  for (const { name, description, input, output, run } of toolsByHand(tools)) {
    // It makes the text and the structured content from what `execute` returns.
    server.addTool({ name, description, parameters: input, outputSchema: output, execute: run });
  }
  const port = await freePort();
  await server.start({
    transportType: "httpStream",
    httpStream: { host: "127.0.0.1", port, stateless: true, enableJsonResponse: true },
  });
  return { port };
}
