import { describe, expect, it } from "#testing";
import {
  createKit,
  defineCapability,
  defineLifecycle,
  defineResource,
  helpOf,
  type Kit,
  lintKit,
  manifestOf,
  renderHelp,
  toMermaid,
} from "@afford/chat-kit";
import { createMcpFetchHandler } from "@afford/chat-kit/mcp";
import { createRemoteKit } from "@afford/chat-kit/remote";
import { z } from "zod";

const execute = () => Promise.reject();
const close = { from: "open", to: "closed", title: "Close", description: "Close a ticket.", execute };

const timed = (due) =>
  createKit({ resources: [tickets({ due, internal: true })], ctx: {}, principal: String, system: String });

function tickets(move: object = {}, fields: object = {}) {
  return defineResource({
    name: "ticket",
    states: ["open", "closed"],
    view: z.object({}),
    load: () => null,
    transitions: { close: { ...close, ...move } },
    ...fields,
  } as never);
}
const kitOf = (resource: ReturnType<typeof tickets>, capabilities = []): Kit =>
  createKit({ resources: [resource], capabilities, ctx: {}, principal: () => "me" });
const remoteOf = (kit: Kit) => createRemoteKit({ manifest: structuredClone(manifestOf(kit)), call: execute });
const why = z.object({ why: z.string().min(3).describe("The reason") });

describe("lint", () => {
  const lifecycle = defineLifecycle({
    states: ["open", "stuck", "closed"],
    initial: "open",
    terminal: ["closed"],
    transitions: [{ name: "close", from: "open", to: ["closed", "stuck"] }],
  });
  const many = Array.from(
    { length: 39 },
    (_, n) =>
      defineCapability({
        name: `c${n}`,
        group: "misc",
        title: "C",
        description: "Does it.",
        view: z.null(),
        execute,
      }),
  );

  // The kit, its one finding, and whether a manifest is enough to find it.
  const cases: [Kit, string, RegExp, boolean][] = [
    [kitOf(tickets({ description: undefined })), "missing-description", /add a `description`/, true],
    [
      kitOf(tickets({ input: z.object({ a: z.string(), b: z.enum(["x"]) }) })),
      "undescribed-field",
      /guess at a; describe/,
      true,
    ],
    [kitOf(tickets({}, { name: "t".repeat(35) })), "long-name", /shorten it to 40/, true],
    [kitOf(tickets(), many), "too-many-tools", /41 tools.*"grouped"/, true],
    [kitOf(tickets({ intent: "destructive" })), "unconfirmed-destructive", /add `confirm`/, true],
    [kitOf(tickets({ input: why, examples: [{ id: "t1" }] })), "invalid-example", /why: required/, true],
    [
      kitOf(tickets({ input: why, examples: [{ why: "done" }, { why: "x" }] })),
      "invalid-example",
      /example 2 fails \(why: /,
      false,
    ],
    [
      kitOf(tickets({}, { states: ["open", "closed", "lost"] })),
      "unreachable-state",
      /"lost"; declare one/,
      false,
    ],
    [kitOf(tickets({}, { states: undefined, lifecycle })), "dead-end-state", /no move leaves "stuck"/, false],
    [timed(() => Date.now() + 1000), "drifting-due", /store the deadline in the record/, false],
  ];
  for (const [kit, rule, mend, remotely] of cases) {
    it(`finds ${rule}, and says ${mend.source}`, () => {
      expect(lintKit(kit)).toEqual([{
        rule,
        subject: expect.any(String),
        message: expect.stringMatching(mend),
      }]);
      expect(lintKit(remoteOf(kit))).toEqual(remotely ? lintKit(kit) : []);
    });
  }

  it("accepts a time from the record", () => {
    expect(lintKit(timed(({ view }) => view.at ?? Date.now()))).toEqual([]);
  });

  it("counts grouped tools as clients do", () =>
    expect(lintKit(kitOf(tickets(), many), { tools: "grouped" })).toEqual([]));

  /** What is written to stderr while some servers are made. */
  function printedBy(serve: () => void) {
    const [{ error }, printed] = [console, [] as string[]];
    console.error = (line) => printed.push(line);
    try {
      serve();
    } finally {
      console.error = error;
    }
    return printed;
  }

  it("prints no control character of a remote kit's names", () => {
    const capabilities = kitOf(tickets({ intent: "destructive" })).list()
      .map((info) => ({ ...info, name: `${info.name}\x1b[2J` }));
    const kit = createRemoteKit({ manifest: { version: 1, capabilities } });
    const printed = printedBy(() => createMcpFetchHandler(kit, { name: "n", version: "1" }));
    expect(printed).toEqual([expect.stringContaining("ticket_close [2J: a model can")]);
  });

  it("is printed once by a host, unless it is turned off", () => {
    const [loud, quiet] = [1, 2].map(() => kitOf(tickets({ intent: "destructive" })));
    const printed = printedBy(() => {
      for (const kit of [loud, loud, kitOf(tickets())]) {
        createMcpFetchHandler(kit, { name: "n", version: "1" });
      }
      createMcpFetchHandler(quiet, { name: "n", version: "1", lint: false });
    });
    expect(printed).toEqual([
      "chat-kit lint: ticket_close: a model can do this without asking anyone; add `confirm`",
    ]);
  });
});

describe("help", () => {
  it("is sorted Markdown with the states, the required fields, the schema and the examples", () => {
    const kit = kitOf(tickets({ input: why, confirm: "Close it?", examples: [{ id: "t1", why: "done" }] }));
    const entries = helpOf(kit);
    expect(entries.map(({ name, action }) => [name, action])).toEqual([["ticket_close", "close"], [
      "ticket_get",
      "get",
    ]]);
    expect(helpOf(remoteOf(kit))).toEqual(entries);
    expect(renderHelp(entries.slice(0, 1)).split("\n\n")).toEqual([
      "## ticket_close",
      "Close: Close a ticket.",
      "Runs from `open`, and leads to `closed`.",
      "Asks the person to confirm.",
      "Required: `id`, `why`.",
      "Input schema:",
      "```json\n" + JSON.stringify(kit.get("ticket_close")!.input_schema) + "\n```",
      "Example:",
      '```json\n{"id":"t1","why":"done"}\n```\n',
    ]);
  });
});

describe("toMermaid", () => {
  it("draws every move, and keeps a state's name as text", () => {
    const odd = 'on "hold"';
    expect(toMermaid(tickets({ from: ["open", odd] }, { states: ["open", odd, "closed"] })).split("\n  "))
      .toEqual([
        "stateDiagram-v2",
        'state "on #34;hold#34;" as _1',
        "[*] --> open",
        "open --> closed: close",
        "_1 --> closed: close",
        "closed --> [*]",
      ]);
  });
});
