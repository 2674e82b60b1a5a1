// A driver takes a contender's process and resolves to its `run` (see load.mjs). A request is
// `{ path?, headers?, body, check(reply) }`, and a reply that fails its check ends the benchmark.
import { Buffer } from "node:buffer";
import { createInterface } from "node:readline";
import { Pool } from "undici";
import { LANES, loadOf } from "./load.mjs";

function verify({ check }, reply) {
  try {
    check(reply);
  } catch (cause) {
    throw new Error(`Wrong reply: ${String(reply).slice(0, 500)}`, { cause });
  }
}

/** Posts `requestOf(n)` over connections that are kept alive. */
export function overHttp(requestOf) {
  return ({ port }) => {
    const pool = new Pool(`http://127.0.0.1:${port}`, {
      connections: LANES,
      headersTimeout: 30_000,
    });
    return loadOf(async (n) => {
      const request = requestOf(n);
      const { statusCode, body } = await pool.request({
        method: "POST",
        path: request.path,
        headers: { "content-type": "application/json", authorization: "Bearer reader", ...request.headers },
        body: JSON.stringify(request.body),
      });
      const reply = Buffer.from(await body.arrayBuffer());
      if (statusCode !== 200) throw new Error(`HTTP ${statusCode}: ${reply}`);
      verify(request, reply);
    });
  };
}

/** Writes the `opening` requests, and then `requestOf(n)`, as lines of JSON-RPC. */
export function overStdio(opening, requestOf) {
  return async ({ stdin, stdout, ended }) => {
    const waiting = new Map();
    createInterface({ input: stdout }).on("line", (line) => waiting.get(JSON.parse(line).id)?.(line));

    async function send(request) {
      const { id } = request.body;
      stdin.write(`${JSON.stringify(request.body)}\n`);
      if (id === undefined) return;
      verify(request, await new Promise((resolve) => waiting.set(id, resolve)));
      waiting.delete(id);
    }

    for (const request of opening) await Promise.race([send(request), ended]);
    const run = loadOf((n) => send(requestOf(n)));
    return (limit) => Promise.race([run(limit), ended]);
  };
}

/** Has the process make, and check, its own calls. */
export function withinProcess({ ask }) {
  return (limit) => ask("run", limit);
}
