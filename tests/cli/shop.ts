import { once } from "node:events";
import { ChatKitError, createKit, initKit } from "@afford/chat-kit";
import { z } from "zod";

const { defineCapability, defineResource } = initKit<undefined, string>();

/** Text that would clear a terminal, set its title, ring, overwrite its line and turn itself around. */
export const NASTY = "a\x1b[2J\x1b]0;title\x07\x9b2J\r\b\x7f\u202e\u2028z";

/** What must never be written. */
export const CONTROL = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\u2028\u2029]/u;

const Fields = z.object({
  text: z.string().describe("Any words"),
  count: z.int().default(1),
  ratio: z.number().nullable(),
  urgent: z.boolean(),
  no_cache: z.boolean(),
  cache: z.boolean(),
  size: z.enum(["small", "large"]),
  tags: z.array(z.string()),
  numbers: z.array(z.number()).nullable(),
  payee: z.object({ name: z.string() }),
  lines: z.array(z.object({ cents: z.int() })),
  either: z.union([z.string(), z.number()]),
  anything: z.unknown(),
  dueDate: z.string(),
  due_date: z.string(),
  cost_centre: z.string(),
  json: z.string(),
  yes: z.boolean(),
  output: z.string(),
  help: z.string(),
  args: z.string(),
  "größe <cm>": z.string(),
}).partial();

/** A kit with a field of every kind. Any token signs in, and only `admin` sees `purge`. */
export function createShop() {
  const paid = new Set<string>();
  let runs = 0;
  const view = z.object({ note: z.string().optional() });
  const order = defineResource({
    name: "order",
    states: ["open", "paid"],
    view,
    load: (id) => ({ state: paid.has(id) ? "paid" : "open", version: paid.has(id) ? 2 : 1, view: {} }),
    list: {
      title: "Orders",
      input: z.object({ cursor: z.string().optional() }),
      execute: ({ cursor }) =>
        cursor
          ? { items: [] }
          : { items: [{ id: "o1", state: "open", view: { note: NASTY } }], next_cursor: "page 2" },
    },
    transitions: {
      pay: {
        from: "open",
        to: "paid",
        title: "Pay",
        description: "Send the money",
        confirm: `Send it? ${NASTY}`,
        execute: (_, { id }) => (paid.add(id), { state: "paid", version: 2, view: {} }),
      },
      add_note: {
        from: "open",
        to: "open",
        title: "Add a note",
        input: z.object({ note: z.string() }),
        examples: [{ id: "o1", note: "Ring twice" }],
        execute: (view) => ({ state: "open", version: 1, view }),
      },
    },
  });

  const capabilities = [
    defineCapability({
      name: "echo",
      title: "Echo",
      readOnly: true,
      input: Fields,
      view: Fields,
      execute: (data) => ({
        data,
        allowed_next_actions: [
          { capability: "another_tool", title: "Elsewhere", args: {} },
          { capability: "echo", title: "Again", args: data },
        ],
      }),
    }),
    defineCapability({ name: "purge", title: "Purge", view: z.int(), execute: () => ({ data: ++runs }) }),
    defineCapability({
      name: "job_run",
      group: "job",
      title: "Run",
      input: z.object({ reports: z.array(z.any()).default([]), then: z.string().optional() }),
      view: z.string(),
      async execute({ reports, then }, { progress, signal }) {
        for (const report of reports) await progress(report);
        if (then === "refuse") throw new ChatKitError("CONFLICT", `${NASTY}\nNext:`);
        if (then === "crash") throw new Error("secret");
        if (!then) return { data: "done" };
        const alive = setInterval(() => {}, 1000);
        const aborted = once(signal, "abort");
        await progress({ message: "Waiting" });
        await (then === "hang" ? new Promise(() => {}) : aborted);
        clearInterval(alive);
        if (then === "stop") throw new ChatKitError("UNAVAILABLE", "Stopped");
        return { data: "finished" };
      },
    }),
    defineCapability({
      name: "files",
      title: "Files",
      input: z.object({ names: z.array(z.string()), size: z.int().default(256) }),
      view: z.int(),
      execute: ({ names, size }) => ({
        data: ++runs,
        attachments: names.map((name) => ({
          name,
          mimeType: "application/zip",
          data: Uint8Array.from({ length: size }, (_, at) => at),
        })),
      }),
    }),
  ];
  return createKit({
    resources: [order],
    capabilities,
    ctx: undefined,
    principal: (auth) => auth?.token,
    visible: ({ name }, user) => name !== "purge" || user === "admin",
    onError() {},
  });
}
