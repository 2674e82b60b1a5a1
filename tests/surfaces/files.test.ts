import { Buffer } from "node:buffer";
import { join } from "node:path";
import { initTRPC } from "@trpc/server";
import { toAgentTools } from "@afford/chat-kit/agent";
import { createHttpFetchHandler, openApiOf } from "@afford/chat-kit/http";
import { connectKit } from "@afford/chat-kit/remote";
import { toTrpcRouter } from "@afford/chat-kit/trpc";
import { afterEach, describe, expect, it } from "#testing";
import { bills } from "../fixtures/bills.ts";
import { MIB, uploads } from "../fixtures/uploads.ts";
import { ERAS, httpClient, stdioClient, YES } from "../support/clients.ts";
import { useFolders } from "../support/folders.ts";
import { start } from "../support/processes.ts";
import { bearer, post, serveFetch, serveKit } from "../support/servers.ts";

const NOTE = { name: "a.txt", text: "café" };
const SEEN = "a.txt text/plain café";
const LARGE = { name: "a.pdf", base64: Buffer.alloc(5 * MIB).toString("base64") };
const PAGE = "https://example.com/desk";
const PROCESS = "tests/fixtures/uploads-process.ts";

const proposalIn = (url: string) =>
  JSON.parse(Buffer.from(url.split("#approve=")[1], "base64url").toString());

function formOf(...parts: [string, string | File][]) {
  const form = new FormData();
  for (const [name, value] of parts) form.append(name, value);
  return form;
}

describe("files as input", () => {
  const open: { close(): unknown }[] = [];
  const folderOf = useFolders();
  afterEach(async () => {
    for (const one of open.splice(0).reverse()) await one.close();
  });
  const keep = (opening) => Promise.resolve(opening).then((one) => (open.push(one), one));

  async function served(options = {}) {
    const { kit, world } = uploads();
    return { world, ...await keep(serveKit(kit, options)) };
  }

  for (const era of ERAS) {
    it(`pass through a person's confirmation over MCP, ${era}`, async () => {
      const { mcp, world } = await served();
      const client = await keep(httpClient(era, mcp, { elicit: () => YES }));
      await client.callTool({ name: "claim_sign", arguments: { id: "1", contract: LARGE } });
      expect(world.done).toEqual([{ contract: `a.pdf application/pdf ${5 * MIB}` }]);
    });
  }

  it("pass over stdio, in a message of more than 4 MiB", async () => {
    const client = await keep(stdioClient("modern", PROCESS));
    const result = await client.callTool({ name: "claim_attach", arguments: { id: "1", receipt: LARGE } });
    expect(result.structuredContent.data.last).toEqual({ receipt: `a.pdf application/pdf ${5 * MIB}` });
  });

  it("pass through tRPC", async () => {
    const { kit, world } = uploads();
    await toTrpcRouter(kit, initTRPC.create(), { auth: () => ({}) }).createCaller({}).claimAttach({
      id: "1",
      receipt: NOTE,
    });
    expect(world.done).toEqual([{ receipt: SEEN }]);
  });

  it("raise the limit on a body to 36 MiB, only for a kit that takes them", async () => {
    const refusalOf = async (kit, bytes) => {
      const headers = { "content-type": "application/json", "content-length": String(bytes) };
      const request = new Request("http://localhost/api/kit/ping", { method: "POST", headers, body: "{}" });
      return (await (await createHttpFetchHandler(kit, { lint: false })(request)).json()).error?.message;
    };
    expect(await refusalOf(uploads().kit, 36 * MIB)).toBe(undefined);
    expect(await refusalOf(uploads().kit, 36 * MIB + 1)).toBe("The message is larger than 36 MiB");
    expect(await refusalOf(bills().kit, 4 * MIB + 1)).toBe("The message is larger than 4 MiB");
  });

  for (const place of ["Express", "a fetch handler", "an edge"]) {
    it(`come as multipart/form-data to ${place}`, async () => {
      const { kit, world } = uploads();
      const owner = await keep(
        place === "Express" ? serveKit(kit) : serveFetch(createHttpFetchHandler(kit, { lint: false })),
      );
      const { url } = place === "an edge"
        ? await keep(serveKit(await connectKit({ baseUrl: `${owner.url}/api/kit` })))
        : owner;
      const body = formOf(
        ["receipt", new File([new Uint8Array(5 * MIB)], "../Grüße.pdf")],
        ["note", "one\ntwo"],
        ["pages", new File(["café"], "a.txt")],
        ["lines[10][cents]", "7"],
        ["lines[2][cents]", "5"],
        ["lines[2][receipt]", new File([], "empty.png")],
        ["table", new File([], "")],
      );
      const response = await fetch(`${url}/api/kit/claim_attach?id=1`, { method: "POST", body });
      expect([(await response.json()).error, world.done]).toEqual([undefined, [{
        receipt: `Grüße.pdf application/pdf ${5 * MIB}`,
        note: "one\ntwo",
        pages: [SEEN],
        lines: [{ cents: 5, receipt: "empty.png image/png " }, { cents: 7 }],
      }]]);
    });
  }

  it("are the same call in a part with no type as in JSON, and a broken form is refused", async () => {
    const { api, world } = await served();
    const headers = { "content-type": "multipart/form-data; boundary=b", "idempotency-key": "k" };
    const send = async (body: string) => (await post(`${api}/claim_attach?id=1`, body, headers)).json();
    const part = '--b\r\nContent-Disposition: form-data; name="receipt"; filename="a.pdf"\r\n\r\nx\r\n';
    expect((await send(part)).error.message).toContain("not valid multipart/form-data");
    await send(`${part}--b--\r\n`);
    const again = await post(`${api}/claim_attach`, {
      id: "1",
      receipt: { name: "a.pdf", text: "x" },
      idempotency_key: "k",
    });
    expect([(await again.json()).replayed, world.done]).toEqual([true, [{
      receipt: "a.pdf application/pdf x",
    }]]);
  });

  it("come in a form from another origin only with a bearer token, and to no capability that takes none", async () => {
    const { api, url, world } = await served({ allowedOrigins: ["*"] });
    async function statusOf(headers, name = "claim_attach") {
      const body = formOf(["id", "1"], ["receipt", new File(["x"], "a")]);
      const response = await fetch(`${api}/${name}`, { method: "POST", body, headers });
      return (await response.text(), response.status);
    }
    for (const origin of ["https://example.com", "http://127.0.0.1:1", "null"]) {
      expect(await statusOf({ origin, authorization: "Basic YTpi" })).toBe(403);
    }
    expect([await statusOf({}, "ping"), world.done]).toEqual([415, []]);
    expect([
      await statusOf({ origin: url }),
      await statusOf({ origin: "https://example.com", ...bearer("ada") }),
    ])
      .toEqual([200, 200]);
  });

  it("are parts of a form in the OpenAPI document, where that can name them", () => {
    const { paths } = openApiOf(uploads().kit, { title: "", version: "" });
    const formOf = (name) =>
      paths[`/${name}`].post.requestBody.content["multipart/form-data"]?.schema.properties;
    expect(formOf("claim_forward").receipt).toMatchObject({ type: "string", format: "binary" });
    expect(formOf("claim_attach")).toBe(undefined);
  });

  for (const tools of ["flat", "grouped"]) {
    it(`are left to the person, on a link that holds none, with ${tools} tools`, async () => {
      const { mcp, world } = await served({ approvalUrl: PAGE, tools });
      const client = await keep(httpClient("modern", mcp));
      const errorOf = async (action, args) =>
        (await client.callTool(
          tools === "flat"
            ? { name: `claim_${action}`, arguments: { id: "1", ...args } }
            : { name: "claim", arguments: { action, id: "1", ...args } },
        )).structuredContent.error;

      const lacking = await errorOf("attach", {
        note: "n",
        pages: [NOTE],
        lines: JSON.stringify([{ cents: 1, receipt: NOTE }]),
      });
      expect([lacking.code, lacking.message, proposalIn(lacking.details.url)]).toEqual([
        "INVALID_INPUT",
        expect.stringContaining("attach receipt, pages, lines there"),
        [
          "claim_attach",
          expect.any(String),
          { id: "1", note: "n", lines: [{ cents: 1 }] },
          "receipt",
          "pages",
          "lines",
        ],
      ]);
      const asked = await errorOf("sign", { contract: NOTE });
      expect([asked.message, proposalIn(asked.details.url)[2]])
        .toEqual([expect.stringContaining("attach contract there"), { id: "1" }]);
      expect([(await errorOf("attach", { lines: [{}] })).details.url, world.done]).toEqual([undefined, []]);
    });
  }

  it("come from an agent, which gets a link for one that it lacks, and is told to send them with its token", async () => {
    const { kit, world } = uploads();
    const tools = toAgentTools(kit, { approvalUrl: PAGE, confirmBy: "model" });
    const run = (name, args) => tools.find((tool) => tool.name === name).execute({ id: "1", ...args }, {});
    expect((await run("claim_attach", {})).message).toContain(`Link: ${PAGE}#approve=`);
    const asked = await run("claim_sign", { contract: NOTE });
    expect(asked.message).toContain("send contract again too");
    await run("claim_sign", { ...asked.data.error.allowed_next_actions[0].args, contract: NOTE });
    expect(world.done).toEqual([{ contract: SEEN }]);
  });

  it("are paths on the command line", async () => {
    const folder = folderOf({ "a.txt": "café" });
    const [path, missing] = [join(folder, "a.txt"), join(folder, "b.txt")];
    async function run(...args: string[]) {
      const child = start(PROCESS, { args: ["claim", ...args] });
      return { code: await child.exited, ...child.output };
    }
    const lines = JSON.stringify([{ cents: 1, receipt: path }]);
    const [done, asked, failed] = await Promise.all([
      run(
        "attach",
        "1",
        "--receipt",
        path,
        "--pages",
        path,
        "--pages",
        path,
        "--lines",
        lines,
        "--note",
        path,
        "--json",
      ),
      run("sign", "1", "--contract", path),
      run("attach", "1", "--receipt", missing),
    ]);
    expect(JSON.parse(done.stdout).data.last)
      .toEqual({ receipt: SEEN, pages: [SEEN, SEEN], lines: [{ cents: 1, receipt: SEEN }], note: path });
    expect(asked.stderr).toContain(`--contract ${path}`);
    expect([failed.code, failed.stderr]).toEqual([
      2,
      expect.stringContaining(`Cannot read ${missing}: ENOENT`),
    ]);
  });
});
