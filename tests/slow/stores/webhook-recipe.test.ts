// Runs the webhook recipe of docs/guides/subscribers.md, as that page has it.
// Every URL here leads to a loopback server of this file, so nothing else is reached if the guard fails.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { inspect } from "node:util";
import { createKit, initKit } from "@afford/chat-kit";
import { runTimers } from "@afford/chat-kit/testing";
import { Webhook } from "standardwebhooks";
import { z } from "zod";
import { expect, it } from "../../support/bdd.ts";
import { inRepo } from "../../support/processes.ts";
import { BUN, DENO, needs, run } from "../support/programs.ts";

const MINUTE = 60_000;
const ALLOW_LOOPBACK = { allowIPAddressList: ["127.0.0.1"] };

const page = await readFile(inRepo("docs/guides/subscribers.md"), "utf8");
const [, sample] = /^## Signed webhooks.*?^```ts\n(.*?)^```/ms.exec(page)!;
const folder = await mkdtemp(inRepo(".example-"));
await writeFile(join(folder, "webhooks.ts"), `${sample}export { webhooks };`);
const { webhooks } = await import(join(folder, "webhooks.ts")).finally(() => rm(folder, { recursive: true }));

/** A receiver that gives each of `answers` in turn, and then 204. */
async function receiver(t, answers = [], host = "127.0.0.1") {
  const seen = { connections: 0, requests: [] };
  const server = createServer(async (request, response) => {
    seen.requests.push({ path: request.url, headers: request.headers, body: await text(request) });
    (answers.shift() ?? status(204))(response);
  });
  server.on("connection", () => seen.connections++);
  await once(server.listen(0, host), "listening");
  t.after(() => server.close().closeAllConnections());
  const { port } = server.address();
  const secret = `whsec_${randomBytes(32).toString("base64")}`;
  return Object.assign(seen, { port, secret, url: `http://127.0.0.1:${port}/hook` });
}

const status = (code: number, headers = {}) => (response) => response.writeHead(code, headers).end("hunter2");

/** A kit with a subscriber. A caller's token is their tenant. */
function shop(subscriber, endpoints, retry = {}) {
  const note = initKit().defineResource({
    name: "note",
    states: ["open"],
    idScope: (principal) => principal,
    view: z.object({ text: z.string() }),
    load: () => null,
    create: { title: "Write", execute: () => ({ id: "n1", state: "open", view: { text: "Grüße" } }) },
    transitions: {},
  });
  const errors = [];
  const kit = createKit({
    resources: [note],
    ctx: { endpointOf: (tenant) => endpoints[tenant] ?? null },
    principal: (auth) => auth.token,
    tenant: (principal) => principal,
    operator: (principal) => principal === "ops",
    subscribers: { webhooks: { ...subscriber, retry: { ...subscriber.retry, ...retry } } },
    onError: (error) => errors.push(error),
  });
  return {
    errors,
    failures: async () =>
      (await kit.call("failure_list", {}, { token: "ops" })).items.map(({ data }) => data),
    async write(token = "acme") {
      await kit.call("note_create", {}, { token });
      await runTimers(kit, { aheadMs: MINUTE });
    },
  };
}

/** Tries one delivery, and returns what an operator reads of its failure. */
async function failureOf(subscriber, endpoint): Promise<string | undefined> {
  const { write, failures, errors } = shop(subscriber, { acme: endpoint }, { attempts: 1 });
  await write();
  const found = await failures();
  expect(inspect([found, errors], { depth: null })).not.toContain("hunter2");
  return found[0]?.message;
}

const verified = ({ secret, requests }) =>
  requests.map(({ body, headers }) => new Webhook(secret).verify(body, headers));

it("each tenant gets its own events, signed with its own secret", async (t) => {
  const [acme, other] = [await receiver(t), await receiver(t)];
  const ids = [];
  const { handle } = webhooks(ALLOW_LOOPBACK);
  const { write, errors } = shop(
    { handle: (event, context) => (ids.push(event.id), handle(event, context)) },
    {
      acme,
      other,
    },
  );
  for (const tenant of ["acme", "other", "has-no-endpoint"]) await write(tenant);

  const body = {
    type: "note_create",
    timestamp: expect.any(String),
    record_id: "n1",
    data: { text: "Grüße" },
  };
  expect([verified(acme), verified(other), errors]).toEqual([[body], [body], []]);
  expect([acme, other].map(({ requests }) => requests[0].headers["webhook-id"])).toEqual(ids.slice(0, 2));
  expect(() => verified({ ...acme, secret: other.secret })).toThrow("No matching signature");
});

it("a 500 is retried with the same id and a fresh signature", async (t) => {
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() });
  const acme = await receiver(t, [(response) => {
    t.mock.timers.tick(10 * MINUTE);
    status(500)(response);
  }]);
  const { write, failures } = shop(webhooks(ALLOW_LOOPBACK), { acme });
  await write();

  const [first, second] = acme.requests;
  expect([acme.requests.length, await failures()]).toEqual([2, []]);
  expect([second.headers["webhook-id"], second.body]).toEqual([first.headers["webhook-id"], first.body]);
  expect(() => verified({ ...acme, requests: [first] })).toThrow("too old");
  expect(verified({ ...acme, requests: [second] })).toHaveLength(1);
});

it("a receiver that never answers is hung up on, and tried again", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const subscriber = webhooks(ALLOW_LOOPBACK);
  let hungUp;
  const acme = await receiver(t, [(response) => {
    hungUp = once(response, "close");
    t.mock.timers.tick(subscriber.retry.timeoutMs);
  }]);
  const { write, failures, errors } = shop(subscriber, { acme });
  await write();
  await hungUp;
  expect([verified(acme).length, await failures()]).toEqual([2, []]);
  expect(errors.map(({ message }) => message)).toEqual(["The webhook failed: no answer in time"]);
});

it("a body that never ends does not hold up the delivery", async (t) => {
  const acme = await receiver(t, [(response) => response.writeHead(200).write("and so on")]);
  expect(await failureOf(webhooks(ALLOW_LOOPBACK), acme)).toBeUndefined();
});

it("a receiver that switches protocols does not hold the worker for ever", async (t) => {
  const acme = await receiver(t, [status(101, { connection: "upgrade", upgrade: "websocket" })]);
  const subscriber = { ...webhooks(ALLOW_LOOPBACK), retry: { timeoutMs: 100 } };
  expect(await failureOf(subscriber, acme)).toMatch(/^The webhook failed/);
});

it("a redirect is a failure, and is not followed", async (t) => {
  const elsewhere = await receiver(t);
  for (const code of [301, 302, 303, 307, 308]) {
    const acme = await receiver(t, [status(code, { location: elsewhere.url })]);
    expect(await failureOf(webhooks(ALLOW_LOOPBACK), acme)).toBe(`The webhook failed: status ${code}`);
  }
  expect(elsewhere.connections).toBe(0);
});

it("a failure shows neither the receiver's body nor the URL's secrets", async (t) => {
  const { port, secret } = await receiver(t, [status(500), (response) => response.destroy()]);
  const rest = `ada:hunter2@127.0.0.1:${port}/hunter2?token=hunter2`;
  for (
    const [url, reason] of [
      [`http://${rest}`, "status 500"],
      [`http://${rest}`, "ECONNRESET"],
      [`ftp://${rest}`, "not an http or https URL"],
      [`//${rest}`, "not an http or https URL"],
    ]
  ) expect(await failureOf(webhooks(ALLOW_LOOPBACK), { url, secret })).toBe(`The webhook failed: ${reason}`);
});

const SPELLINGS = {
  "127.0.0.1": ["127.0.0.1", "localhost", "127.1", "2130706433", "0x7f000001", "[::ffff:127.0.0.1]"],
  "::1": ["[::1]", "[0:0:0:0:0:0:0:1]"],
};
for (const [address, hosts] of Object.entries(SPELLINGS)) {
  for (const origin of hosts.flatMap((host) => [`http://${host}`, `https://${host}`])) {
    it(`the guard keeps a webhook away from ${origin}`, async (t) => {
      const own = await receiver(t, [], address).catch((error) => {
        if (address !== "::1") throw error;
      });
      if (!own) return t.skip("This machine has no IPv6");
      const endpoint = { url: `${origin}:${own.port}/hunter2`, secret: own.secret };
      const message = await failureOf(webhooks(), endpoint);
      expect([own.connections, message]).toEqual([0, "The webhook failed: the address is not allowed"]);

      // Without the guard, the same URL does reach the server.
      await failureOf(webhooks({ allowPrivateIPAddress: true }), endpoint);
      expect(own.connections).toBe(1);
    });
  }
}

// A runtime may accept an agent and never use it, so each one runs the cases above.
for (
  const [name, program, args] of [
    ["Deno", DENO, ["test", "-A", "--no-check", "--filter"]],
    ["Bun", BUN, ["test", "--test-name-pattern"]],
  ]
) {
  it(`the guard holds on ${name}, also with a proxy in the environment`, needs(program), async (t) => {
    const proxy = await receiver(t);
    const { origin } = new URL(proxy.url);
    const names = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
    const proxied = { NODE_USE_ENV_PROXY: "1", ...Object.fromEntries(names.map((key) => [key, origin])) };
    const command = [...args, "the guard keeps", import.meta.filename];
    // The run with no proxy comes first, since Deno may have packages to download.
    for (const env of [{}, proxied]) {
      const { stdout, stderr } = await run(program, command, { env });
      expect(stdout + stderr).toMatch(/\b[1-9]\d* pass/);
    }
    expect(proxy.connections).toBe(0);
  });
}
