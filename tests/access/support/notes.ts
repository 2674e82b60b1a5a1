// A product with a scope on each capability, and some that only "admin" may know of.
import { type AuthInfo, createKit, initKit, type KitOptions } from "@afford/chat-kit";
import { z } from "zod";

export interface User {
  id: string;
  auth: AuthInfo;
}

/** `ctx` is the names of the writes that have run. */
const { defineResource, defineCapability } = initKit<string[], User>();

function note({ scoped = false }) {
  const needs = (...scopes: string[]) => scoped ? { scopes } : {};
  const view = { text: "Buy milk" };
  return defineResource({
    name: "note",
    states: ["open", "done"],
    view: z.object({ text: z.string() }),
    load: (id) => ({ state: id === "old" ? "done" as const : "open" as const, view }),
    get: { ...needs("notes:read"), route: { method: "GET", path: "/notes/:id" } },
    list: { title: "Notes", execute: () => ({ items: [{ id: "n1", state: "open" as const, view }] }) },
    create: {
      title: "New note",
      tags: ["admin"],
      execute: () => ({ id: "n2", state: "open" as const, view }),
    },
    transitions: {
      finish: {
        from: "open",
        to: "done",
        title: "Finish",
        ...needs("notes:write", "notes:finish"),
        async execute(_, { ctx, progress }) {
          await progress({ message: "Finishing" });
          ctx.push("finish");
          return { state: "done", view };
        },
      },
      shred: {
        from: ["open", "done"],
        to: "done",
        title: "Shred",
        tags: ["admin"],
        ...needs("notes:shred"),
        execute: (_, { ctx }) => (ctx.push("shred"), { state: "done", view }),
      },
    },
  });
}

const whoami = defineCapability({
  name: "whoami",
  title: "Who am I",
  readOnly: true,
  view: z.looseObject({ id: z.string() }),
  execute: (_, { principal: { id, auth: { clientId, scopes, resource, extra } } }) => ({
    data: { id, clientId, scopes, resource: resource?.href, extra },
    allowed_next_actions: [{ capability: "audit_read", title: "Audit", args: {} }],
  }),
});

const audit = defineCapability({
  name: "audit_read",
  title: "Audit",
  group: "audit",
  tags: ["admin"],
  readOnly: true,
  view: z.object({}),
  execute: () => ({ data: {} }),
});

/** The caller is a verified token's subject, or else the token itself. "banned" is refused. */
export function notes(
  { scoped, ...options }: { scoped?: boolean } & Partial<KitOptions<string[], User, never, never>> = {},
) {
  const writes: string[] = [];
  const kit = createKit({
    ctx: writes,
    principal(auth): User | null {
      const id = auth?.extra?.sub as string | undefined ?? auth?.token;
      return id && id !== "banned" ? { id, auth: auth! } : null;
    },
    visible: ({ tags }, user) => !tags?.includes("admin") || user.id === "admin",
    ...options,
    resources: [note({ scoped })],
    capabilities: [whoami, audit],
  });
  return { kit, writes };
}
