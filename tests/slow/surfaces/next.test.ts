// Builds and starts examples/next, with a catch-all route added that serves the desk.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, writeFile } from "node:fs/promises";
import { stripTypeScriptTypes } from "node:module";
import { createInterface } from "node:readline";
import { connectKit } from "@afford/chat-kit/remote";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { ERAS, httpClient } from "../../support/clients.ts";
import { environment } from "../../support/processes.ts";
import { bearer, post } from "../../support/servers.ts";
import { LIMIT, PROTOCOLS, rawJson, read, sized } from "../../support/wire.ts";
import { copyExample, textOf } from "../support/examples.ts";
import { NODE24, QUIET, run, tool } from "../support/programs.ts";

// The second keeps Next.js from mending a lock file with data from the registry.
const OFFLINE = { NEXT_TELEMETRY_DISABLED: "1", NEXT_IGNORE_INCORRECT_LOCKFILE: "1" };

const CATCH_ALL = `
import { createHttpFetchHandler } from "@afford/chat-kit/http";
import { createMcpFetchHandler } from "@afford/chat-kit/mcp";
import { createDesk } from "../../lib/desk.js";

const desk = createDesk(console.log);
const mcp = createMcpFetchHandler(desk.kit, { name: "desk", version: "1.0.0", lint: false });
const api = createHttpFetchHandler(desk.kit, { basePath: "/desk/api", lint: false });
const handler = (request, ...rest) =>
  (new URL(request.url).pathname.startsWith("/desk/api/") ? api : mcp)(request, ...rest);
export { handler as GET, handler as POST };
`;

function startNext(cwd: string) {
  const child = spawn(NODE24, [tool("next"), "start", "--hostname", "127.0.0.1", "--port", "0"], {
    cwd,
    env: environment({ ...QUIET, ...OFFLINE }),
  });
  const closed = once(child, "close");
  const heard: string[] = [];
  const lines = createInterface(child.stdout).on("line", (line) => heard.push(line));
  child.stderr.on("data", (text) => heard.push(String(text)));
  /** The first line of its output that has this text. */
  async function until(text: string) {
    while (!heard.some((line) => line.includes(text))) {
      const ended = await Promise.race([once(lines, "line").then(() => false), closed]);
      if (ended) throw new Error(`next start ended before "${text}":\n${heard.join("\n")}`);
    }
    return heard.find((line) => line.includes(text))!;
  }
  return { heard, until, stop: () => (child.kill("SIGKILL"), closed) };
}

describe("a kit in Next.js, after next build and next start", { timeout: 180_000 }, () => {
  let example: Awaited<ReturnType<typeof copyExample>>, next: ReturnType<typeof startNext>;
  let url: string, desk: { mcp: string; api: string };
  beforeAll(async () => {
    example = await copyExample("next");
    await mkdir(example.path("app/[...path]"));
    await writeFile(example.path("app/[...path]/route.js"), CATCH_ALL);
    await writeFile(
      example.path("lib/desk.js"),
      stripTypeScriptTypes(await textOf("tests/fixtures/desk.ts")),
    );
    await run(NODE24, [tool("next"), "build"], { cwd: example.folder, env: OFFLINE });
    next = startNext(example.folder);
    [url] = /http:\S+/.exec(await next.until("http://127.0.0.1:"))!;
    await next.until("Ready");
    desk = { mcp: `${url}/desk/mcp`, api: `${url}/desk/api` };
  });
  afterAll(async () => {
    await next?.stop();
    await example?.remove();
  });

  it("has the route files that the docs show", async () => {
    for (const route of ["mcp", "api/kit/[...path]"]) {
      expect(await textOf("docs/guides/serving.md")).toContain(
        await textOf(`examples/next/app/${route}/route.js`),
      );
    }
  });

  it("is one kit for MCP, the HTTP API and a page", async () => {
    expect((await read(post(`${url}/api/kit/take_ticket`, {}, bearer("anything")))).status).toBe(401);
    const headers = bearer("ada-token");
    const remote = await connectKit({ baseUrl: `${url}/api/kit`, headers });
    const count = async () =>
      (await read(fetch(`${url}/api/kit/count_tickets`, { headers }))).body.data.taken;
    expect(await count()).toBe(0);
    const args = { idempotency_key: "k" };
    expect((await remote.call("take_ticket", args)).data).toEqual({ number: 1 });
    for (const era of ERAS) {
      const client = await httpClient(era, `${url}/mcp`, { token: "ada-token" });
      const { structuredContent } = await client.callTool({ name: "take_ticket", arguments: args });
      expect(structuredContent.data).toEqual({ number: 1 });
      await client.close();
    }
    expect(await count()).toBe(1);
    expect(await (await fetch(url)).text()).toContain("Tickets taken: 1");
  });

  it("streams progress before the result, and tells the call when its reader leaves", async () => {
    const response = await post(`${desk.api}/hold`, { note: "stream" }, { accept: "text/event-stream" });
    let text = "";
    for await (const part of response.body!.pipeThrough(new TextDecoderStream())) {
      if ((text += part).includes("event: progress")) break;
    }
    await next.until("aborted stream");
  });

  it("sends an MCP client progress while its call runs, and hears it cancel", async () => {
    const client = await httpClient("modern", desk.mcp);
    const caller = new AbortController();
    const options = { signal: caller.signal, onprogress: () => caller.abort() };
    await expect(client.callTool({ name: "hold", arguments: { note: "tool" } }, options)).rejects.toThrow();
    await next.until("aborted tool");
    await client.close();
  });

  for (const { protocol, url, body, envelope, error } of PROTOCOLS) {
    it(`takes 4 MiB over ${protocol}, and refuses more, and a foreign Host`, async () => {
      const measure = url(desk, "measure");
      const { json, length } = sized(LIMIT, (args) => body("measure", args));
      expect(envelope((await read(post(measure, json))).body).data.length).toBe(length);
      expect(error((await read(post(measure, `${json} `))).body).kind).toBe("body_too_large");
      const foreign = await rawJson(measure, body("measure", {}), { host: "example.com" }).answer;
      expect(error(foreign.body).message).toContain("allowedHosts");
    });

    it(`tells a write over ${protocol} that its caller has left, and runs it to its end`, async () => {
      const caller = rawJson(url(desk, "hold"), body("hold", { note: protocol }));
      await next.until(`holding ${protocol}`);
      caller.hangUp();
      await next.until(`finished ${protocol}`);
      expect(next.heard).toContain(`aborted ${protocol}`);
    });
  }
});
