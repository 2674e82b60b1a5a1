// Each person has their own notes in each tenant. Reading and writing need different scopes.
import type { DatabaseSync } from "node:sqlite";
import { type AuthInfo, ChatKitError, createKit, initKit } from "@afford/chat-kit";
import { z } from "zod";
import type { IsMember } from "./members.ts";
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

/** Runs on every call, so a person who is removed from a tenant can't go on using their token. */
async function authorOf(auth: AuthInfo | undefined, isMember: IsMember): Promise<Author | null> {
  const [person, tenant] = [auth?.extra?.sub, auth?.resource && tenantOf(auth.resource)];
  if (typeof person !== "string" || !tenant) return null;
  if (!await isMember(person, tenant)) {
    throw new ChatKitError("FORBIDDEN", `This account is not a member of ${tenant}`);
  }
  return { id: `${tenant}/${person}` };
}

export function createNotesKit(database: DatabaseSync, isMember: IsMember) {
  database.exec("CREATE TABLE IF NOT EXISTS note (author TEXT NOT NULL, text TEXT NOT NULL)");
  return createKit({
    resources: [],
    capabilities: [notesList, notesAdd],
    ctx: { database },
    principal: (auth) => authorOf(auth, isMember),
  });
}
