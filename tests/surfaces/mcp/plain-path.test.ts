// The kit answers plain requests itself, and must answer them exactly as the SDK does.
import { on } from "node:events";
import { describe, expect, it } from "#testing";
import { defaultCard } from "@afford/chat-kit/card";
import { createMcpFetchHandler } from "@afford/chat-kit/mcp";
import { kit } from "../../fixtures/plain-desk.ts";
import { CARDS, YES } from "../../support/clients.ts";
import { start } from "../../support/processes.ts";
import { type Random, seeded } from "../../support/random.ts";
import { INFO } from "../../support/servers.ts";

const MODERN = "2026-07-28";
const VERSION = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES = "io.modelcontextprotocol/clientCapabilities";
const CLIENT = "io.modelcontextprotocol/clientInfo";

function validRequest(era: string, method: string, call = { name: "desk_echo", arguments: {} as unknown }) {
  const headers: Record<string, string | undefined> = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    authorization: "Bearer ada",
    "mcp-protocol-version": era === "modern" ? MODERN : "2025-06-18",
  };
  const params = { ...method === "tools/call" && call, _meta: {} as Record<string, unknown> };
  if (era === "modern") {
    Object.assign(headers, { "mcp-method": method, "mcp-name": params.name });
    params._meta = { [VERSION]: MODERN, [CAPABILITIES]: {}, [CLIENT]: { name: "test", version: "1" } };
  }
  return { headers, body: { jsonrpc: "2.0", id: 1 as unknown, method, params } };
}

type Sent = ReturnType<typeof validRequest>;

/** The session id of a legacy client that has declared these things. */
const sessionId = (declared: string) => `chat-kit.${declared}${"0".repeat(32)}`;

/** Makes a request that of a client which draws cards. */
function withCards(request: Sent): Sent {
  return request.headers["mcp-protocol-version"] === MODERN
    ? mutate(request, ["body", "params", "_meta", CAPABILITIES], CARDS)
    : mutate(request, ["headers", "mcp-session-id"], sessionId("cards."));
}

const JUNK = [undefined, null, 0, 1.5, true, "", "x", [], {}];
const VERSIONS = [undefined, "", "2024-11-05", "2025-03-26", "2025-11-25", MODERN, "2027-01-01", "latest"];

/** Each place in a request, with values that are right, wrong and unusual there. */
const MUTATIONS: [path: string[], values: unknown[]][] = [
  [["headers", "mcp-protocol-version"], VERSIONS],
  [["headers", "mcp-method"], [undefined, "", "tools/call", "tools/list", "TOOLS/CALL", "ping"]],
  [["headers", "mcp-name"], [undefined, "", "desk_echo", "desk", `=?base64?${btoa("desk_echo")}?=`]],
  [["headers", "mcp-session-id"], ["abc", ...["", "forms.", "cards.", "forms.cards."].map(sessionId)]],
  [["headers", "accept"], [undefined, "application/json", "text/event-stream", "text/html"]],
  [["headers", "authorization"], [undefined, "Bearer admin"]],
  [["headers", "user-agent"], ["openai-mcp/1.0.0"]],
  [["body", "jsonrpc"], [undefined, "1.0", 2]],
  [["body", "id"], [...JUNK, -1, 2 ** 53 - 1, 2 ** 53, 'a"\\\u2028💸']],
  [["body", "method"], [...JUNK, "tools/call", "tools/list", "ping"]],
  [["body", "result"], [{}]],
  [["body", "other"], [1]],
  [["body", "params", "name"], [...JUNK, "desk_ecko", "constructor", "kit_confirm"]],
  [["body", "params", "arguments"], [...JUNK, '{"text":"a"}', { text: [] }, JSON.parse('{"__proto__":{}}')]],
  [["body", "params", "cursor"], JUNK],
  [["body", "params", "task"], JUNK],
  [["body", "params", "requestState"], JUNK],
  [["body", "params", "inputResponses"], [...JUNK, { confirm: { action: "decline" } }]],
  [["body", "params", "_meta"], JUNK],
  [["body", "params", "_meta", VERSION], [...VERSIONS, 1, null]],
  [["body", "params", "_meta", CLIENT], [...JUNK, { name: "a" }, { name: "a", version: "1", icons: 1 }]],
  [["body", "params", "_meta", CAPABILITIES], [...JUNK, { roots: 1 }, { tasks: 1 }, {
    extensions: { a: 1 },
  }]],
  [["body", "params", "_meta", CAPABILITIES, "elicitation"], [...JUNK, { form: {} }, { url: {} }, { a: {} }]],
  [["body", "params", "_meta", CAPABILITIES, "extensions"], [{ "io.modelcontextprotocol/ui": {} }]],
  [["body", "params", "_meta", "progressToken"], JUNK],
  [["body", "params", "_meta", "traceparent"], JUNK],
  [["body", "params", "_meta", "openai/locale"], JUNK],
  [["body", "params", "_meta", "io.modelcontextprotocol/logLevel"], [...JUNK, "debug"]],
  [["body", "params", "_meta", "io.modelcontextprotocol/related-task"], [...JUNK, { taskId: "t" }]],
];

function mutate(request: Sent, path: string[], value: unknown): Sent {
  const holder = path.slice(0, -1).reduce((object, key) => object?.[key], request);
  if (holder && typeof holder === "object") holder[path.at(-1)!] = structuredClone(value);
  return request;
}

function randomRequest(random: Random, tools: string): Sent {
  const action = random.pick(["echo", "file", "scoped", "hidden", "wipe", "help"]);
  const call = tools === "grouped"
    ? { name: "desk", arguments: { action, text: "é" } }
    : { name: `desk_${action}`, arguments: { text: "é" } };
  const method = random.chance(0.75) ? "tools/call" : "tools/list";
  const request = validRequest(random.pick(["legacy", "modern"]), method, call);
  if (random.chance(0.4)) withCards(request);
  random.times(random.int(3), () => {
    const [path, values] = random.pick(MUTATIONS);
    mutate(request, path, random.pick(values));
  });
  return request;
}

function post(handler, headers: Sent["headers"], body: object): Promise<Response> {
  return handler(
    new Request("http://localhost/mcp", {
      method: "POST",
      headers: JSON.parse(JSON.stringify(headers)),
      body: JSON.stringify(body),
    }),
  );
}

/** The JSON of each message in a stream. The server's own requests are answered, a form with `reply`. */
async function readStream(handler, headers: Sent["headers"], response: Response, reply: object) {
  const texts: string[] = [];
  // Each chunk is a whole event.
  for await (const event of response.body!.pipeThrough(new TextDecoderStream())) {
    const text = /^data: (.+)$/m.exec(event)?.[1];
    if (!text) continue;
    const { id, method } = JSON.parse(text);
    texts.push(text.replace(/"(chat-kit-\w+)-\w+"/, '"$1"')); // the ids of those requests are random
    if (method && id) {
      await post(handler, headers, { jsonrpc: "2.0", id, result: method === "ping" ? {} : reply });
    }
  }
  return texts;
}

async function send(handler, { headers, body }: Sent, reply: object = YES) {
  const response = await post(handler, headers, body);
  const type = response.headers.get("content-type");
  const isStream = type === "text/event-stream";
  const texts = (isStream ? await readStream(handler, headers, response, reply) : [await response.text()])
    .map((text) => text.replace(/"at":"[^"]+"/g, '"at":""'));
  return {
    // The SDK writes `result` first. `compare` fails if that ever stops telling the paths apart.
    wasPlain: /^\{"jsonrpc":"2.0","id":.*?,"result":/s.test(texts.at(-1) ?? ""),
    answer: {
      status: response.status,
      type,
      challenge: response.headers.get("www-authenticate"),
      messages: isStream || type === "application/json" ? texts.map((text) => JSON.parse(text)) : texts,
    },
  };
}

/** Sends a request as it is, and again with a parameter that the SDK ignores and the plain path does not take. */
async function compare(handler, request: Sent, reply?: object): Promise<boolean> {
  const direct = await send(handler, request, reply);
  const viaSdk = await send(
    handler,
    mutate(structuredClone(request), ["body", "params", "unknown"], 1),
    reply,
  );
  expect({ request, ...direct, wasPlain: false }).toEqual({ request, ...viaSdk });
  return direct.wasPlain;
}

describe("the plain path and the SDK give the same answer", () => {
  for (const era of ["legacy", "modern"]) {
    for (const method of ["tools/call", "tools/list"]) {
      it(`to a ${era} ${method}, with any one thing changed`, async () => {
        const handler = createMcpFetchHandler(kit, INFO);
        expect(await compare(handler, validRequest(era, method))).toBe(true);
        for (const [path, values] of MUTATIONS) {
          for (const value of values) await compare(handler, mutate(validRequest(era, method), path, value));
        }
        await handler.close();
      });
    }
  }

  for (const era of ["legacy", "modern"]) {
    it(`to a ${era} client that draws cards, and to one that does not, in turn`, async () => {
      const handler = createMcpFetchHandler(kit, { ...INFO, card: defaultCard() });
      const call = (name: string) => validRequest(era, "tools/call", { name, arguments: {} });
      const onlyForCards: [Sent, string][] = [
        [validRequest(era, "tools/list"), "kit_confirm"],
        [call("desk_echo"), "chat-kit/manifest"],
        [call("desk_wipe"), "kit_confirm"],
      ];
      for (const [request, text] of onlyForCards) {
        for (const hasCards of [true, false, true]) {
          const sent = hasCards ? withCards(structuredClone(request)) : request;
          expect(await compare(handler, sent)).toBe(true);
          expect(JSON.stringify(await send(handler, sent)).includes(text)).toBe(hasCards);
        }
      }
      await handler.close();
    });
  }

  it("to a legacy client that is asked in a form", async () => {
    const handler = createMcpFetchHandler(kit, INFO);
    for (const reply of [YES, { action: "decline" }]) {
      const request = validRequest("legacy", "tools/call", { name: "desk_wipe", arguments: {} });
      request.headers["mcp-session-id"] = sessionId("forms.");
      expect(await compare(handler, request, reply)).toBe(true);
      const { messages } = (await send(handler, request, reply)).answer;
      expect(messages.map(({ method, result }) => method ?? !result.isError))
        .toEqual(["ping", "elicitation/create", reply === YES]);
    }
    await handler.close();
  });

  for (const tools of ["flat", "grouped"] as const) {
    it(`to seeded random requests, with ${tools} tools and a card`, async () => {
      const handler = createMcpFetchHandler(kit, { ...INFO, tools, card: defaultCard() });
      let plain = 0;
      for (let seed = 0; seed < 300; seed++) {
        if (await compare(handler, randomRequest(seeded(seed), tools))) plain++;
      }
      expect(plain).toBeGreaterThan(75);
      await handler.close();
    });
  }
});

describe("on stdio", () => {
  /** readline would also end a line at U+2028. */
  async function* linesOf(chunks) {
    let rest = "";
    for await (const [chunk] of chunks) {
      const lines = (rest + chunk).split("\n");
      rest = lines.pop()!;
      yield* lines;
    }
  }

  /** A server that has served one call, after which calls may be plain. */
  async function connect(era: string, capabilities = {}) {
    const child = start("tests/fixtures/plain-desk-stdio.ts");
    const lines = linesOf(on(child.process.stdout, "data"));
    const write = (message: object) => child.process.stdin.write(`${JSON.stringify(message)}\n`);

    /** The lines that answer a message. A form is agreed to, and a ping that follows shows that no more will come. */
    async function exchange(message) {
      write(message);
      const texts: string[] = [];
      const expectsAnswer = message.id !== undefined && message.method !== undefined &&
        !("result" in message);
      for (let isAnswered = !expectsAnswer;;) {
        if (isAnswered) {
          write({
            jsonrpc: "2.0",
            id: "last",
            method: "none",
            params: validRequest(era, "none").body.params,
          });
        }
        const { value: text } = await lines.next();
        const { id, method } = JSON.parse(text);
        if (id === "last") return texts;
        if (method && id !== undefined) write({ jsonrpc: "2.0", id, result: YES });
        isAnswered = !method && expectsAnswer;
        texts.push(method ?? text.replace(/"at":"[^"]+"/g, '"at":""'));
      }
    }
    if (era === "legacy") {
      const params = {
        protocolVersion: "2025-06-18",
        capabilities,
        clientInfo: { name: "test", version: "1" },
      };
      await exchange({ jsonrpc: "2.0", id: 0, method: "initialize", params });
    }
    await exchange(validRequest(era, "tools/call").body);

    async function compare({ body }: Sent): Promise<boolean> {
      const viaSdk = mutate(structuredClone({ body }), ["body", "params", "unknown"], 1).body;
      const [direct, expected] = [await exchange(body), await exchange(viaSdk)];
      const parsed = (texts: string[]) => texts.map((text) => text.startsWith("{") ? JSON.parse(text) : text);
      expect({ body, answer: parsed(direct) }).toEqual({ body, answer: parsed(expected) });
      return /^\{"jsonrpc":"2.0","id":.*?,"result":/s.test(direct.at(-1) ?? "");
    }
    return { child, write, exchange, compare };
  }

  const CLIENTS = [["legacy", {}], ["legacy", { ...CARDS, elicitation: {} }], ["modern", {}]] as const;
  for (const [era, capabilities] of CLIENTS) {
    it(`the plain path and the SDK give the same answer to a ${era} client with ${JSON.stringify(Object.keys(capabilities))}`, async () => {
      const { child, compare } = await connect(era, capabilities);
      try {
        expect(await compare(validRequest(era, "tools/call"))).toBe(true);
        const wipe = validRequest(era, "tools/call", { name: "desk_wipe", arguments: {} });
        expect(await compare(wipe)).toBe(!("elicitation" in capabilities));
        for (const [path, values] of MUTATIONS.filter(([[place]]) => place === "body")) {
          for (const value of values) await compare(mutate(validRequest(era, "tools/call"), path, value));
        }
        // These are of both eras, whichever the connection has.
        for (let seed = 0; seed < 100; seed++) await compare(randomRequest(seeded(seed), "flat"));
      } finally {
        await child.stop();
      }
    });
  }

  it("a plain call that is cancelled is aborted, and gets no response", async () => {
    const { child, write, exchange } = await connect("modern");
    write(validRequest("modern", "tools/call", { name: "desk_stall", arguments: {} }).body);
    await child.until("stderr", /stalling/);
    write({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1, reason: "no time" } });
    await child.until("stderr", /aborted: no time/);
    const answers = await exchange({ ...validRequest("modern", "tools/call").body, id: 2 }).finally(
      child.stop,
    );
    expect(answers.map((text) => JSON.parse(text).id)).toEqual([2]);
  });
});

describe("the plain path", () => {
  const call = (name: string) => validRequest("modern", "tools/call", { name, arguments: {} });
  const withMeta = (request: Sent, key: string, value: unknown) =>
    mutate(request, ["body", "params", "_meta", key], value);
  const elicits = (request: Sent) => withMeta(request, CAPABILITIES, { elicitation: {} });
  const CASES: [string, Sent, boolean][] = [
    ["a chat app's own _meta", withMeta(call("desk_echo"), "openai/locale", "en"), true],
    ["a tool that asks nothing, from a client that could be asked", elicits(call("desk_echo")), true],
    ["a tool that confirms, from a client that can't be asked", call("desk_wipe"), true],
    ["a tool that confirms, from a client that can be asked", elicits(call("desk_wipe")), false],
    ["a call that wants progress", withMeta(call("desk_echo"), "progressToken", 1), false],
    ["an unknown tool", call("desk_ecko"), false],
  ];
  for (const [what, request, isPlain] of CASES) {
    it(`${isPlain ? "takes" : "leaves to the SDK"} ${what}`, async () => {
      const { wasPlain, answer } = await send(createMcpFetchHandler(kit, INFO), request);
      expect([answer.status, wasPlain]).toEqual([200, isPlain]);
    });
  }
});
