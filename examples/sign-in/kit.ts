// Each person has their own notes in each tenant. Reading and writing need different scopes.
import type { DatabaseSync } from "node:sqlite";
import { type AuthInfo, createKit, initKit } from "@afford/chat-kit";
import { z } from "zod";
import { tenantOf } from "./tenants.ts";

interface Author {
  id: string;
}

const { defineCapability } = initKit<{ database: DatabaseSync }, Author>();

const notesList = defineCapability({
  name: "notes_list",
  title: "List notes",
  description: "List your own notes, oldest first.",
  readOnly: true,
  scopes: ["notes:read"],
  view: z.object({ notes: z.array(z.string()) }),
  execute(_, { ctx, principal }) {
    const rows = ctx.database.prepare("SELECT text FROM note WHERE author = ? ORDER BY rowid").all(
      principal.id,
    );
    return { data: { notes: rows.map((row) => String(row.text)) } };
  },
});

const notesAdd = defineCapability({
  name: "notes_add",
  title: "Add a note",
  description: "Add a note that only you can read.",
  scopes: ["notes:write"],
  input: z.object({ text: z.string().min(1).max(1000).describe("What the note says") }),
  view: z.object({ text: z.string() }),
  execute({ text }, { ctx, principal }) {
    ctx.database.prepare("INSERT INTO note VALUES (?, ?)").run(principal.id, text);
    return { data: { text } };
  },
});

/** Whoever can sign in may use either tenant. A real product checks here that they belong to it. */
function authorOf(auth: AuthInfo | undefined): Author | null {
  const person = auth?.extra?.sub;
  return auth?.resource && typeof person === "string" ? { id: `${tenantOf(auth.resource)}/${person}` } : null;
}

export function createNotesKit(database: DatabaseSync) {
  database.exec("CREATE TABLE IF NOT EXISTS note (author TEXT NOT NULL, text TEXT NOT NULL)");
  return createKit({
    resources: [],
    capabilities: [notesList, notesAdd],
    ctx: { database },
    principal: authorOf,
  });
}
