// Runs the recipes of docs/guides/transactions.md, as that page has them.
import { mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ChatKitError, createKit, initKit } from "@afford/chat-kit";
import { sql as drizzleSql } from "drizzle-orm";
import { sql as kyselySql } from "kysely";
import pg from "pg";
import { z } from "zod";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { inRepo } from "../../support/processes.ts";
import { type Postgres, skip, startPostgres } from "../support/postgres.ts";

const PAGE = await readFile(inRepo("docs/guides/transactions.md"), "utf8");
const UNKNOWN = { code: "INTERNAL", details: { outcome: "unknown" } };

/** How each library sends plain SQL, and begins a transaction of its own. */
const LIBRARIES = {
  pg: { send: (db, text) => db.query(text), nest: undefined },
  Drizzle: {
    send: (db, text) => db.execute(drizzleSql.raw(text)),
    nest: (db, work) => db.transaction(work),
  },
  Kysely: {
    send: (db, text) => kyselySql.raw(text).execute(db),
    nest: (db, work) => db.transaction().execute(work),
  },
};

describe("the recipes for transactions", { skip }, () => {
  let postgres: Postgres, folder: string;
  beforeAll(async () => {
    postgres = await startPostgres();
    folder = await mkdtemp(join(tmpdir(), "chat-kit-recipes-"));
    await mkdir(join(folder, "node_modules/@afford"), { recursive: true });
    await symlink(inRepo(""), join(folder, "node_modules/@afford/chat-kit"));
    for (const name of ["drizzle-orm", "kysely"]) {
      await symlink(inRepo(`node_modules/${name}`), join(folder, "node_modules", name));
    }
  });
  afterAll(() => Promise.all([postgres?.close(), rm(folder, { recursive: true })]));

  /** A kit made from a recipe, on a pool of two, whose one write runs `work`. */
  async function kitFrom(t, library: string, work) {
    const [, sample] = new RegExp(`^#### ${library}\n.*?^\`\`\`ts\n(.*?)^\`\`\``, "ms").exec(PAGE)!;
    const file = join(folder, `${library}.mts`);
    await writeFile(file, `${sample}export { addNote, connect };`);
    const { connect, addNote } = await import(file);

    const pool = new pg.Pool({ connectionString: await postgres.createDatabase(), max: 2 });
    t.after(() => pool.end());
    await pool.query("CREATE TABLE notes (text text NOT NULL)");
    const write = initKit().defineCapability({
      name: "write",
      title: "Write",
      view: z.object({}),
      execute: async (_, { ctx }) => (await work(ctx, addNote), { data: {} }),
    });
    const kit = createKit({ capabilities: [write], principal: () => "me", ...await connect(pool) });
    const column = async (text: string) => (await pool.query({ text, rowMode: "array" })).rows.flat();
    return {
      write: (idempotencyKey: string) => kit.call("write", {}, undefined, { idempotencyKey }),
      notes: () => column("SELECT text FROM notes ORDER BY text"),
      column,
    };
  }

  for (const [library, { send, nest }] of Object.entries(LIBRARIES)) {
    it(`${library}: a row and its key's answer are written by one transaction, once`, async (t) => {
      const { write, column } = await kitFrom(t, library, (ctx, addNote) => addNote(ctx, "it's 🙂"));
      await Promise.all(Array.from({ length: 30 }, (_, at) => write(`key ${at % 10}`)));
      const writers = (from: string) => column(`SELECT xmin::text FROM ${from} ORDER BY 1`);
      expect(await writers("notes")).toHaveLength(10);
      expect(await writers("chat_kit_ledger WHERE answer IS NOT NULL")).toEqual(await writers("notes"));
    });

    it(`${library}: a refusal leaves no row, and the retry writes one`, async (t) => {
      let attempts = 0;
      const { write, notes } = await kitFrom(t, library, async (ctx, addNote) => {
        await addNote(ctx, `attempt ${++attempts}`);
        if (attempts === 1) throw new ChatKitError("FORBIDDEN", "No");
      });
      await expect(write("k")).rejects.toMatchObject({ code: "FORBIDDEN" });
      await write("k");
      expect(await notes()).toEqual(["attempt 2"]);
    });

    it(`${library}: a savepoint undoes a part of a write`, async (t) => {
      const { write, notes } = await kitFrom(t, library, async (ctx, addNote) => {
        await addNote(ctx, "before");
        await send(ctx.db, "SAVEPOINT part");
        await addNote(ctx, "undone");
        await addNote(ctx, null).catch(() => send(ctx.db, "ROLLBACK TO SAVEPOINT part"));
        await addNote(ctx, "later");
      });
      await write("k");
      expect(await notes()).toEqual(["before", "later"]);
    });

    if (!nest) continue;
    it(`${library}: a write whose db.transaction() committed early is not made again`, async (t) => {
      const { write, notes } = await kitFrom(t, library, async (ctx, addNote) => {
        await addNote(ctx, "before");
        await nest(ctx.db, (db) => addNote({ db }, "inside"));
        throw new ChatKitError("FORBIDDEN", "No");
      });
      for (let tries = 0; tries < 2; tries++) await expect(write("k")).rejects.toMatchObject(UNKNOWN);
      expect(await notes()).toEqual(["before", "inside"]);
    });

    it(`${library}: a write that its own db.transaction() rolled back does not succeed`, async (t) => {
      const { write, notes } = await kitFrom(t, library, async (ctx, addNote) => {
        await addNote(ctx, "before");
        await nest(ctx.db, (db) => addNote({ db }, null)).catch(() => addNote(ctx, "later"));
      });
      await expect(write("k")).rejects.toMatchObject(UNKNOWN);
      expect(await notes()).toEqual([]);
    });
  }
});
