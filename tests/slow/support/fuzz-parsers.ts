// Feeds one parser seeded input, and throws if it crashes. The parent caps the time and the memory.
// For a longer run: node tests/slow/support/fuzz-parsers.ts <target> <seed> <rounds>
import assert from "node:assert";
import process from "node:process";
import { createKit, defineCapability } from "@afford/chat-kit";
import { z } from "zod";
// These three have no public entry that runs without a process or a page of its own.
import { readErrorText, readResultText } from "../../../dist/src/ui/runtime/result-text.js";
import { grammarOf } from "../../../dist/src/surfaces/cli/grammar.js";
import { parse } from "../../../dist/src/surfaces/cli/parse.js";
import { createLineTransport } from "../../../dist/src/surfaces/mcp/stdio-transport.js";
import { fetchHost } from "../../fixtures/desk-fetch-host.ts";
import { seeded } from "../../support/random.ts";

const [name, seed = "1", rounds = "300"] = process.argv.slice(2);
const random = seeded(Number(seed));
const LONG = 500_000;

const find = defineCapability({
  name: "find",
  title: "Find",
  readOnly: true,
  input: z.object({ tags: z.array(z.string()).optional(), by: z.object({ a: z.string() }).optional() }),
  view: z.object({}),
  execute: () => ({ data: {} }),
});
const kit = createKit({ capabilities: [find], ctx: {}, principal: () => "me" });
const { api } = fetchHost(kit, { allowedHosts: ["*.example.com"] });

async function request(target: string, init?: RequestInit) {
  const response = await api(new Request(`http://localhost/api/kit/${target}`, init));
  assert(response.status < 500, await response.text());
}

const HEADERS = [
  "accept",
  "if-match",
  "authorization",
  "content-type",
  "content-encoding",
  "idempotency-key",
  "traceparent",
  "origin",
  "host",
];
const JSON_PIECES = ["{", "}", "[", "]", '"', "\\", ",", " ", '"id":1', '"method":""     ', '"a":', "é"];

/** For each parser: how its input may start, the pieces that its grammar cares about, and how to call it. */
const TARGETS = {
  stdio: {
    starts: ["{", '{"id":1'],
    pieces: JSON_PIECES,
    feed(text: string) {
      let answers = 0;
      const transport = createLineTransport(() => Promise.resolve(void answers++), { track() {} });
      const bytes = new TextEncoder().encode(`${text}\n`);
      const step = 1 + random.int(20);
      for (let at = 0; at < bytes.length; at += step) transport.receive(bytes.subarray(at, at + step));
      assert.equal(answers, 1);
    },
  },
  body: {
    starts: ["", '{"tags":["'],
    pieces: JSON_PIECES,
    feed: (body: string) =>
      request("find", { method: "POST", body, headers: { "content-type": "application/json" } }),
  },
  query: {
    starts: ["", "tags="],
    pieces: ["&tags=a", "&by[a]=", "[", "]", "[]", "=", "&", "%", "%C3%BC", "%FC", "+", "__proto__"],
    feed: (text: string) => request(`find?${text}`),
  },
  path: {
    starts: ["a"],
    pieces: ["/", "a", "%", "%C3%BC", "%FC", ".", "_"],
    feed: (text: string) => request(text, { method: "POST" }),
  },
  headers: {
    starts: ["", "Bearer ", "application/", "*/*,", '"'],
    pieces: [
      " ",
      ",",
      ";",
      ";q=0.5",
      "text/event-stream;q=0.1,",
      "a",
      '"',
      '"a",',
      "W/",
      "%41",
      ":1",
      "://",
      "+",
    ],
    async feed(text: string) {
      for (const header of HEADERS) await request("find", { method: "POST", headers: { [header]: text } });
    },
  },
  flags: {
    starts: ["find "],
    pieces: ["--tags=a ", "--json ", "--by ", "-", "y", "a", "=", "{", "\r"],
    feed: (text: string) => parse("kit", grammarOf(kit.list()), text.split(" ")),
  },
  card: {
    starts: ["CONFLICT: ", "INVALID_INPUT: a"],
    pieces: [" Allowed next: ", " (ask the ", '"a"', ")", "a, ", "; ", "a: ", " action=", "aB", "\n"],
    feed(text: string) {
      const call = { capability: "find", title: "", args: {} };
      readErrorText(text, call, () => undefined);
      const outline = { resource: text, items: [null], allowed_next_actions: text.split(",") };
      readResultText(`${text}\n${JSON.stringify(outline)}`, call, () => undefined);
    },
  },
};

const { starts, pieces, feed } = TARGETS[name];
const some = (most: number) => random.times(random.int(most + 1), () => random.pick(pieces)).join("");
const repeated = (unit: string, length: number) => unit.repeat(length / unit.length);

// Backtracking shows on one piece that is repeated, and then an ending that does not fit.
for (const start of starts) {
  for (const piece of pieces) await feed(`${start}${repeated(piece, LONG)}!`);
}
for (let round = 0; round < Number(rounds); round++) {
  const length = random.chance(0.03) ? LONG : random.int(300);
  await feed(random.pick(starts) + some(4) + repeated(random.pick(pieces) + some(2), length) + some(4));
}
console.log("survived");
