// Follows docs/guides/changing-a-product.md. Each version of the product is that page's sample, with its diffs applied.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createKit } from "@afford/chat-kit";
import { sqliteStores } from "@afford/chat-kit/sql";
import { runTimers } from "@afford/chat-kit/testing";
import { afterAll, describe, expect, it } from "#testing";
import { sqliteFiles } from "../../support/databases.ts";
import { inRepo } from "../../support/processes.ts";
import { refusal } from "../../support/promises.ts";

const HOUR = 60 * 60 * 1000;
/** Long enough for a timer that was put back to be due again. */
const SOON = { aheadMs: 60_000 };

const page = readFileSync(inRepo("docs/guides/changing-a-product.md"), "utf8");

/** The page's samples in one language, without the indent of a list. */
function samples(language: string): string[] {
  return [...page.matchAll(new RegExp(`^( *)\`\`\`${language}\n(.*?)^ *\`\`\``, "gms"))]
    .map(([, indent, code]) => code.replace(new RegExp(`^${indent}`, "gm"), ""));
}

function replaceOnce(source: string, before: string, after: string): string {
  const parts = source.split(before);
  if (parts.length !== 2) throw new Error(`The guide's code must have this exactly once:\n${before}`);
  return parts.join(after);
}

function patch(source: string, diff: string): string {
  const without = (sign: string, hunk: string) =>
    hunk.split("\n").filter((line) => line[0] !== sign).map((line) => line.slice(1)).join("\n");
  return diff.split("@@\n")
    .reduce((source, hunk) => replaceOnce(source, without("+", hunk), without("-", hunk)), source);
}

const [first, wakeScript] = samples("ts");
const [migration] = samples("sql");
const versions = [first];
for (const diff of samples("diff")) versions.push(patch(versions.at(-1)!, diff));
const [, withTimer, readsNewState, writesNewState, withCollect, withBothFields, withNewField] = versions;

describe("a product that is changed as the guide says", () => {
  const files = sqliteFiles();
  let folder: string | undefined;
  afterAll(() => {
    files.remove();
    if (folder) rmSync(folder, { recursive: true });
  });

  const modules = new Map();
  function importCode(source: string) {
    if (!modules.has(source)) {
      // Inside the package, so that the code can import it by name.
      const path = join(folder ??= mkdtempSync(inRepo(".example-")), `${modules.size}.ts`);
      writeFileSync(path, source);
      modules.set(source, import(pathToFileURL(path).href));
    }
    return modules.get(source);
  }

  /** One database with open invoices whose timers are all due, and the services that every server shares. */
  function product(...ids: string[]) {
    const path = files.path();
    function connect() {
      const db = files.open(path);
      db.exec("PRAGMA synchronous = OFF"); // or the test would mostly wait for the disk
      return db;
    }
    const db = connect();
    db.exec("CREATE TABLE invoices (id TEXT PRIMARY KEY, state TEXT, memo TEXT, pay_by INTEGER)");
    for (const id of ids) {
      db.prepare("INSERT INTO invoices VALUES (?, 'open', '', ?)").run(id, Date.now() - 48 * HOUR);
    }
    const outside = {
      isBankDown: false,
      charges: [] as { id: string; key: string }[],
      reminded: [] as string[],
    };

    /** Starts a server of one version, on a connection of its own. */
    async function start(source: string) {
      const [{ invoice }, db, errors] = [await importCode(source), connect(), [] as string[]];
      const set = (column: string) => (id: string, value: string) =>
        db.prepare(`UPDATE invoices SET ${column} = ? WHERE id = ? RETURNING *`).get(value, id);
      const kit = createKit({
        resources: [invoice],
        ctx: {
          find: (id: string) => db.prepare("SELECT * FROM invoices WHERE id = ?").get(id),
          setState: set("state"),
          setMemo: set("memo"),
          remind: (id: string) => outside.reminded.push(id),
          charge(id: string, key: string) {
            outside.charges.push({ id, key });
            if (outside.isBankDown) throw new Error("The bank is down");
          },
        },
        principal: () => "ada",
        system: () => "system",
        operator: () => true,
        onError: (error) => void errors.push(String(error)),
        ...await sqliteStores(db),
      });
      return { ...kit, db, errors };
    }

    const states = () => db.prepare("SELECT state FROM invoices ORDER BY id").all().map(({ state }) => state);
    return { db, outside, start, states };
  }

  const failures = async (server) => (await server.call("failure_list")).items;
  const offered = ({ allowed_next_actions }) => allowed_next_actions.map(({ capability }) => capability);
  const codeOf = async (call: Promise<unknown>) => (await refusal(call)).code;

  it("has a version here for each of the guide's diffs", () => {
    expect(versions.at(-1)).toBe(withNewField);
  });

  describe("by adding a timer", () => {
    it("reminds each record once, whichever server wrote it and whichever worker saw it first", async () => {
      const { start, outside } = product("before", "by-old", "by-new");
      const [old, next] = [await start(first), await start(withTimer)];
      await old.call("invoice_edit", { id: "by-old", memo: "a" });
      await next.call("invoice_edit", { id: "by-new", memo: "a" });

      expect(await runTimers(old)).toBe(0);
      expect(old.errors[0]).toContain("no timed transition invoice_remind");
      expect(await failures(next)).toMatchObject([{
        state: "retrying",
        data: { name: "remind", attempts: 0 },
      }]);
      await runTimers(next, SOON);
      expect([outside.reminded, await failures(next)]).toEqual([["by-new"], []]);

      const { wakeOpenInvoices } = await importCode(wakeScript);
      for (let round = 0; round < 2; round++) {
        await wakeOpenInvoices(next, next.db);
        await runTimers(next);
        expect(outside.reminded.toSorted()).toEqual(["before", "by-new", "by-old"]);
      }
      expect(next.errors).toEqual([]);
    });

    it("parks a timer that only old workers see for half a day, until an operator retries it", async () => {
      const { start, outside } = product("a");
      const [old, next] = [await start(first), await start(withTimer)];
      await next.call("invoice_edit", { id: "a", memo: "a" });
      await runTimers(old, { aheadMs: 11 * HOUR });
      expect(await failures(next)).toMatchObject([{ state: "retrying" }]);
      await runTimers(old, { aheadMs: 14 * HOUR });
      const [parked] = await failures(next);
      expect(parked.state).toBe("parked");

      await (await importCode(wakeScript)).wakeOpenInvoices(next, next.db);
      expect(await runTimers(next, SOON)).toBe(0);
      await next.call("failure_retry", { id: parked.id });
      await runTimers(next);
      expect(outside.reminded).toEqual(["a"]);
    });
  });

  describe("by renaming a state", () => {
    it("works on both versions through each deploy, and through the migration", async () => {
      const { db, start, states, outside } = product("a", "b", "c", "d", "e");
      const [old, next] = [await start(withTimer), await start(readsNewState)];
      expect((await next.call("invoice_lapse", { id: "a" })).state).toBe("overdue");
      expect((await old.call("invoice_get", { id: "a" })).state).toBe("past_due");
      expect(await runTimers(old)).toBe(1);
      expect((await old.call("invoice_lapse", { id: "b" })).state).toBe("past_due");
      expect((await next.call("invoice_get", { id: "b" })).state).toBe("overdue");
      expect(await runTimers(next)).toBe(1);

      const last = await start(writesNewState);
      await last.call("invoice_lapse", { id: "c" });
      expect(await runTimers(next)).toBe(1);

      // These two timers wait through the migration. The first was set by the oldest version.
      await old.call("invoice_lapse", { id: "d" });
      await last.call("invoice_lapse", { id: "e" });
      expect(states()).toEqual(["paid", "paid", "paid", "past_due", "overdue"]);
      db.exec(migration);
      expect(states().slice(3)).toEqual(["overdue", "overdue"]);
      expect(await runTimers(last)).toBe(2);
      expect(outside.charges.map(({ id }) => id).sort()).toEqual(["a", "b", "c", "d", "e"]);
      expect([...old.errors, ...next.errors, ...last.errors]).toEqual([]);
    });

    it("maps the old name in a list too", async () => {
      const list =
        'list: { title: "All", execute: (_, { ctx }) => ({ items: [{ id: "a", ...toRecord(ctx.find("a")) }] }) },';
      const { start, states } = product("a");
      const next = await start(replaceOnce(readsNewState, "  transitions: {", `${list} transitions: {`));
      await next.call("invoice_lapse", { id: "a" });
      expect([states(), (await next.call("invoice_list")).items[0].state]).toEqual([["past_due"], "overdue"]);
    });

    it("loses no timer if the data is migrated too early", async () => {
      const { db, start, states } = product("a");
      const [old, next] = [await start(withTimer), await start(readsNewState)];
      await old.call("invoice_lapse", { id: "a" });
      db.exec(migration);
      expect(await codeOf(old.call("invoice_charge", { id: "a" }))).toBe("ILLEGAL_TRANSITION");
      expect(await runTimers(old)).toBe(0);
      expect(await runTimers(next, SOON)).toBe(1);
      expect(states()).toEqual(["paid"]);
    });
  });

  describe("by renaming a transition", () => {
    const both = async ({ start }) => [await start(writesNewState), await start(withCollect)];

    for (const [from, to] of [[0, 1], [1, 0]]) {
      const direction = from ? "from the new version to the old" : "from the old version to the new";

      it(`passes a timer and its effectKey on, ${direction}`, async () => {
        const shop = product("a");
        const servers = await both(shop);
        await servers[from].call("invoice_lapse", { id: "a" });
        shop.outside.isBankDown = true;
        expect(await runTimers(servers[from])).toBe(0);
        shop.outside.isBankDown = false;
        expect(await runTimers(servers[to], SOON)).toBe(1);
        expect(shop.outside.charges.length).toBeGreaterThan(1);
        expect([shop.states(), new Set(shop.outside.charges.map(({ key }) => key)).size]).toEqual([
          ["paid"],
          1,
        ]);
      });

      it(`replays an idempotency key, and refuses the other name, ${direction}`, async () => {
        const shop = product("a");
        const [servers, names] = [await both(shop), ["invoice_charge", "invoice_collect"]];
        const args = { id: "a", idempotency_key: "k" };
        expect(offered(await servers[from].call("invoice_lapse", { id: "a" }))).toEqual([names[from]]);
        expect(await codeOf(servers[to].call(names[from], args))).toBe("NOT_FOUND");
        expect(offered(await servers[to].call("invoice_get", { id: "a" }))).toEqual([names[to]]);

        await servers[from].call(names[from], args);
        expect(await servers[to].call(names[to], args)).toMatchObject({ state: "paid", replayed: true });
        expect(shop.outside.charges).toHaveLength(1);
      });
    }
  });

  describe("by renaming a field", () => {
    it("serves both names, and then only the new one", async () => {
      const { start } = product("a");
      const [old, next, last] = [
        await start(withCollect),
        await start(withBothFields),
        await start(withNewField),
      ];
      const edit = async (server, input: object) =>
        (await server.call("invoice_edit", { id: "a", ...input })).data;
      expect(await edit(next, { memo: "1" })).toMatchObject({ memo: "1", note: "1" });
      expect(await edit(next, { note: "2" })).toMatchObject({ memo: "2", note: "2" });
      expect((await old.call("invoice_get", { id: "a" })).data.memo).toBe("2");
      expect(await codeOf(edit(old, { note: "3" }))).toBe("INVALID_INPUT");
      expect(await codeOf(edit(last, { memo: "3" }))).toBe("INVALID_INPUT");
      expect(await edit(last, { note: "3" })).toEqual({ note: "3", pay_by: expect.any(Number) });
    });

    it("never runs a retried call again", async () => {
      const { start } = product("a");
      const [old, next, last] = [
        await start(withCollect),
        await start(withBothFields),
        await start(withNewField),
      ];
      const edit = (server, idempotency_key: string, input: object) =>
        server.call("invoice_edit", { id: "a", idempotency_key, ...input });
      await edit(old, "k1", { memo: "1" });
      await edit(next, "k2", { note: "2" });
      await edit(next, "k3", { note: "now" });

      expect(await edit(next, "k1", { memo: "1" })).toMatchObject({ data: { note: "now" }, replayed: true });
      const { data, replayed } = await edit(last, "k2", { note: "2" });
      expect([data, replayed]).toEqual([{ note: "now", pay_by: expect.any(Number) }, true]);
      const conflict = await refusal(edit(next, "k1", { note: "1" }));
      expect([conflict.code, offered(conflict)]).toEqual(["CONFLICT", ["invoice_get"]]);
      expect(conflict.message).toContain("that call succeeded");
      expect(await codeOf(edit(last, "k1", { memo: "1" }))).toBe("INVALID_INPUT");
      expect((await last.call("invoice_get", { id: "a" })).data.note).toBe("now");
    });
  });

  describe("has limits:", () => {
    const ENTRY = 'transitions: { charge: "collect" }';
    const withSettle = (entries: string) =>
      replaceOnce(replaceOnce(withCollect, ENTRY, entries), "collect: {", "settle: {");

    /** What a version makes of a key and a timer that were stored under the name `charge`. */
    async function afterDeploying(source: string, capability: string) {
      const { start, states } = product("keyed", "timed");
      const [old, next] = [await start(withCollect), await start(source)];
      const args = { id: "keyed", idempotency_key: "k" };
      for (const id of ["keyed", "timed"]) await old.call("invoice_lapse", { id });
      await old.call("invoice_collect", args);
      const key = await next.call(capability, args).then(
        ({ replayed }) => replayed && "replayed",
        ({ code }) => code,
      );
      await runTimers(next, { aheadMs: 24 * HOUR });
      return { key, timer: (await failures(next))[0]?.state ?? states()[1] };
    }

    it("an entry must stay, and its old name can't be used again", async () => {
      expect(await afterDeploying(replaceOnce(withCollect, `${ENTRY},`, ""), "invoice_collect"))
        .toEqual({ key: "ILLEGAL_TRANSITION", timer: "parked" });
      await expect(importCode(replaceOnce(withCollect, "remind: {", "charge: {"))).rejects.toThrow(
        "still declared",
      );
    });

    it("the oldest name comes first", async () => {
      const [, entries] = /`(transitions: \{ charge: "settle".*?)`/.exec(page)!;
      expect(await afterDeploying(withSettle(entries), "invoice_settle")).toEqual({
        key: "replayed",
        timer: "paid",
      });
      const reversed = withSettle('transitions: { collect: "settle", charge: "settle" }');
      expect((await afterDeploying(reversed, "invoice_settle")).key).toBe("ILLEGAL_TRANSITION");
    });

    it("a resource can't be renamed", async () => {
      expect(
        await afterDeploying(replaceOnce(withCollect, 'name: "invoice"', 'name: "bill"'), "bill_collect"),
      )
        .toEqual({ key: "ILLEGAL_TRANSITION", timer: "parked" });
    });
  });
});
