import { createKit, initKit } from "@afford/chat-kit";
import { z } from "zod";

const { defineCapability, defineResource } = initKit<undefined, string>();

const Search = z.object({
  text: z.string().optional(),
  limit: z.int().default(10),
  lent: z.boolean().optional(),
  since: z.date().optional(),
  tags: z.array(z.string()).optional(),
  years: z.array(z.int()).optional(),
  shelves: z.array(z.string()).nullish(),
  author: z.object({ name: z.string(), born: z.int().optional(), also: z.array(z.string()).optional() })
    .nullish(),
  range: z.object({ from: z.int(), to: z.int() }).optional(),
  order: z.array(z.object({ by: z.string() })).optional(),
});

const Topic = z.object({
  name: z.string(),
  get under() {
    return z.array(Topic);
  },
});

/** A kit with a route of every method, and recursive views. Any token signs in, and `admin` sees it all. */
export function createLibrary() {
  const view = z.object({
    id: z.string(),
    to: z.string().optional(),
    days: z.int().optional(),
    topic: Topic,
  });
  const topic = { name: "fiction", under: [{ name: "crime", under: [] }] };
  const book = defineResource({
    name: "book",
    states: ["shelved", "lent"],
    view,
    load: (id) => id === "missing" ? null : { state: "shelved", view: { id, topic } },
    get: { route: { method: "GET", path: "/books/:id" } },
    list: {
      title: "Books",
      route: { method: "GET", path: "/books" },
      execute: () => ({ items: [{ id: "b1", state: "shelved", view: { id: "b1", topic } }] }),
    },
    transitions: {
      lend: {
        from: "shelved",
        to: "lent",
        title: "Lend",
        input: z.object({ to: z.string(), days: z.int().default(14) }),
        route: { method: "PUT", path: "/books/:id/loans/:to" },
        execute: (loan, { id }) => ({ state: "lent", view: { id, ...loan, topic } }),
      },
      extend: {
        from: "shelved",
        to: "shelved",
        title: "Extend",
        input: z.object({ days: z.int() }),
        route: { method: "PATCH", path: "/books/:id" },
        execute: ({ days }, { id }) => ({ state: "shelved", view: { id, days, topic } }),
      },
    },
  });
  return createKit({
    resources: [book],
    capabilities: [
      defineCapability({
        name: "search",
        title: "Search",
        readOnly: true,
        input: Search,
        view: Search,
        route: { method: "GET", path: "/books/search" },
        execute: (data) => ({ data }),
      }),
      defineCapability({
        name: "discard",
        title: "Discard",
        input: z.object({ isbn: z.string(), copies: z.int().optional() }),
        view: z.object({ isbn: z.string(), copies: z.int().optional() }),
        route: { method: "DELETE", path: "/books/:isbn" },
        execute: (data) => ({ data }),
      }),
      defineCapability({
        name: "classify",
        title: "Classify",
        scopes: ["topics:write"],
        idempotencyKey: "required",
        input: Topic,
        view: Topic,
        execute: (data) => ({ data }),
      }),
    ],
    ctx: undefined,
    principal: (auth) => auth?.token,
    visible: ({ name }, user) => name !== "discard" || user === "admin",
  });
}
