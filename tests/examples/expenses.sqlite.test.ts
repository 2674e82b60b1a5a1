import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { DatabaseSync } from "node:sqlite";
import { describe, expect, it } from "#testing";
import { type Kit, lintKit, toMermaid } from "@afford/chat-kit";
import { createTestClient, expectEnvelope, expectList, expectRefusal, race } from "@afford/chat-kit/testing";
import { expense } from "../../examples/expenses/expense.ts";
import { createExpensesKit, openExpensesKit } from "../../examples/expenses/kit.ts";
import { httpClient, stdioClient, YES } from "../support/clients.ts";
import { names } from "../fixtures/invoices.ts";
import { inRepo, start, startServer } from "../support/processes.ts";
import { bearer, post, serveKit } from "../support/servers.ts";

const as = async (kit: Kit, token: string) =>
  (await createTestClient(kit, { auth: { token }, onConfirm: () => "accept" })).call;
const claim = (cents: number) => ({ title: "Taxi", cents, category: "travel" });

describe("the expenses example", () => {
  it("takes an expense from draft to paid, and pays once", async () => {
    const kit = createExpensesKit();
    const [engineer, manager] = [await as(kit, "engineer"), await as(kit, "manager")];
    const draft = expectEnvelope(await engineer("expense_create", claim(1250)));
    const { id, entitlement } = expectEnvelope(await engineer(draft.allowed_next_actions[0]));
    expect(entitlement).toEqual({ allowance_left_cents: 98_750 });
    expectEnvelope(await manager("expense_approve", { id }));
    const { won, refused } = await race(20, () => manager("expense_pay", { id }));
    expect([won.length, refused.length]).toEqual([1, 19]);
  });

  it("lets nobody approve their own, or see another's unless they manage", async () => {
    const kit = createExpensesKit();
    const [designer, manager] = [await as(kit, "designer"), await as(kit, "manager")];
    expect(expectRefusal(await manager("expense_approve", { id: "e3" }), "FORBIDDEN").message).toContain(
      "their own",
    );
    expectRefusal(await designer("expense_get", { id: "e3" }), "NOT_FOUND");
  });

  it("holds parallel submissions to the monthly allowance", async () => {
    const engineer = await as(createExpensesKit(), "engineer");
    const drafts = await Promise.all([1, 2, 3].map(() => engineer("expense_create", claim(40_000))));
    const { won, refused } = await race(
      3,
      (n) => engineer(expectEnvelope(drafts[n]).allowed_next_actions[0]),
    );
    expect([won.length, refused]).toMatchObject([2, [{
      code: "ENTITLEMENT",
      message: expect.stringContaining("$200.00"),
      details: { allowance_left_cents: 20_000 },
    }]]);
  });

  it("gives back the allowance of a rejected expense, in the month that it was taken from", async () => {
    const folder = mkdtempSync(join(tmpdir(), "expenses-"));
    const file = join(folder, "expenses.db");
    const kit = await openExpensesKit({ file });
    const [engineer, manager] = [await as(kit, "engineer"), await as(kit, "manager")];
    async function submit(cents: number) {
      const { id } = expectEnvelope(await engineer("expense_create", claim(cents)));
      return expectEnvelope(await engineer("expense_submit", { id: id!.toUpperCase() }));
    }
    const old = await submit(60_000);
    const db = new DatabaseSync(file);
    db.exec("UPDATE spending SET month = '2020-01'");
    db.close();
    const [rejected, approved] = [await submit(60_000), await submit(10_000)];
    expect(approved.entitlement).toMatchObject({ allowance_left_cents: 30_000 });
    expectEnvelope(await manager("expense_approve", { id: approved.id }));
    for (const { id } of [old, rejected]) {
      expectEnvelope(await manager("expense_reject", { id, reason: "No" }));
    }
    expect((await submit(50)).entitlement).toMatchObject({ allowance_left_cents: 89_950 });
    rmSync(folder, { recursive: true });
  });

  it("lets a second manager approve a manager's expense", async () => {
    const director = await as(createExpensesKit(), "director");
    expect(expectEnvelope(await director("expense_approve", { id: "e3" })).state).toBe("approved");
  });

  it("lets only its owner edit or delete an expense, and only a draft", async () => {
    const kit = createExpensesKit();
    const [engineer, manager] = [await as(kit, "engineer"), await as(kit, "manager")];
    for (const name of ["expense_edit", "expense_delete"]) {
      expectRefusal(await manager(name, { id: "e6" }), "FORBIDDEN");
      expectRefusal(await engineer(name, { id: "e4" }), "ILLEGAL_TRANSITION");
    }
    const { data } = expectEnvelope(await engineer("expense_edit", { id: "e6", cents: 9900 }));
    expect(data).toMatchObject({ title: "Keyboard", cents: 9900, category: "equipment" });
    expect(expectEnvelope(await engineer("expense_edit", { id: "e6", title: "Tea", category: "meal" })))
      .toMatchObject({ state: "draft", version: 3, data: { title: "Tea", cents: 9900, category: "meal" } });
  });

  it("keeps a draft's receipt, and gives it to those who may see the expense", async () => {
    const kit = createExpensesKit();
    const receipt = new File([new Uint8Array([0, 255])], "taxi.png");
    const { data } = await kit.call("expense_attach", { id: "e6", receipt }, { token: "engineer" });
    const { attachments } = await kit.call("expense_receipt", { id: "e6" }, { token: "manager" });
    expect([data.receipt, attachments]).toEqual(["taxi.png", [{
      name: "taxi.png",
      mime_type: "image/png",
      base64: "AP8=",
    }]]);
    await expect(kit.call("expense_receipt", { id: "e6" }, { token: "designer" })).rejects.toMatchObject({
      code: "NOT_FOUND",
    });
  });

  it("asks before it deletes a draft, and gives its id to no other expense", async () => {
    const kit = createExpensesKit();
    await expect(kit.call("expense_delete", { id: "e7" }, { token: "manager" })).rejects.toMatchObject({
      code: "CONFIRMATION_REQUIRED",
    });
    const manager = await as(kit, "manager");
    expect(expectEnvelope(await manager("expense_delete", { id: "e7" })).removed).toBe(true);
    expectRefusal(await manager("expense_get", { id: "e7" }), "NOT_FOUND");
    const { items, total } = expectList(await manager("expense_list"));
    expect([items[0].id, total]).toEqual(["e6", 6]);
    expect(expectEnvelope(await manager("expense_create", claim(1))).id).toBe("e8");
  });

  it("filters its list, and counts the matches that the caller may see", async () => {
    const kit = createExpensesKit();
    async function found(token: string, filters: object) {
      const { items, total } = await kit.call("expense_list", filters, { token });
      return [items.map(({ id }) => id).join(), total];
    }
    expect(await found("manager", {})).toEqual(["e7,e6,e5,e4,e3", 7]);
    expect(await found("manager", { category: "travel", cursor: "7" })).toEqual(["e5,e4", 3]);
    expect(await found("manager", { category: "travel", state: "draft" })).toEqual(["e7", 1]);
    expect(await found("designer", { category: "travel" })).toEqual(["e5", 1]);
  });

  it("pages by cursor", async () => {
    const manager = await as(createExpensesKit(), "manager");
    const first = expectList(await manager("expense_list"));
    const second = expectList(await manager(first.allowed_next_actions.at(-1)!));
    expect([...first.items, ...second.items].map(({ id }) => id).join()).toBe("e7,e6,e5,e4,e3,e2,e1");
    expect(second.next_cursor).toBe(null);
  });

  it("keeps its data in a file that is named", async () => {
    const folder = mkdtempSync(join(tmpdir(), "expenses-"));
    const open = async () => as(await openExpensesKit({ file: join(folder, "expenses.db") }), "manager");
    await (await open())("expense_create", claim(1));
    expect(expectList(await (await open())("expense_list")).items).toMatchObject([{
      id: "e1",
      data: { cents: 1 },
    }]);
    rmSync(folder, { recursive: true });
  });

  it("keeps the bank's transfer when a payment fails after it, and sends no second one on a retry", async () => {
    const folder = mkdtempSync(join(tmpdir(), "expenses-"));
    const file = join(folder, "expenses.db");
    const kit = await openExpensesKit({ file });
    const [engineer, manager] = [await as(kit, "engineer"), await as(kit, "manager")];
    const { id } = expectEnvelope(await engineer("expense_create", claim(1250)));
    expectEnvelope(await engineer("expense_submit", { id }));
    expectEnvelope(await manager("expense_approve", { id }));
    const db = new DatabaseSync(file);
    const transfers = () => db.prepare("SELECT cents FROM transfers").all().map(({ cents }) => cents);

    db.exec("CREATE TRIGGER skip BEFORE UPDATE ON expenses BEGIN SELECT RAISE(IGNORE); END");
    expectRefusal(await manager("expense_pay", { id }), "CONFLICT");
    expect(transfers()).toEqual([1250]);
    db.exec("DROP TRIGGER skip");
    expect(expectEnvelope(await manager("expense_pay", { id })).state).toBe("paid");
    expect(transfers()).toEqual([1250]);
    db.close();
    rmSync(folder, { recursive: true });
  });

  it("keeps its history in the named file too, where a server hears of a command line's write", async () => {
    const folder = mkdtempSync(join(tmpdir(), "expenses-"));
    const EXPENSES_DB = join(folder, "expenses.db");
    const server = await startServer("examples/expenses/server.ts", { EXPENSES_DB });
    const call = async (user: string, action: string, args: object) =>
      (await post(`${server.url}/api/kit/expense_${action}`, args, bearer(user))).json();
    try {
      const { id } = await call("engineer", "create", claim(1250));
      await call("engineer", "submit", { id });
      const { stamp } = await call("manager", "approve", { id, note: "Fine" });
      const waiting = call("engineer", "wait", { id, since: stamp });
      const env = { EXPENSES_DB, EXPENSES_USER: "manager" };
      const cli = start("examples/expenses/cli.ts", { args: ["expense", "pay", id, "--yes"], env });
      expect([await cli.exited, (await waiting).state]).toEqual([0, "paid"]);
      expect((await call("engineer", "history", { id })).data.entries).toMatchObject([
        { to: "paid", caller: "manager", surface: "cli", summary: "Sent $12.50 to engineer" },
        { to: "approved", caller: "manager", surface: "http", summary: "Fine" },
        { to: "submitted", caller: "engineer" },
        { to: "draft", caller: "engineer" },
      ]);
      expect((await call("designer", "history", { id })).error.code).toBe("NOT_FOUND");
    } finally {
      await server.stop();
      rmSync(folder, { recursive: true });
    }
  });

  it("keeps idempotency keys in that file, through a crash", async () => {
    const folder = mkdtempSync(join(tmpdir(), "expenses-"));
    async function createAndCrash() {
      const server = await startServer("examples/expenses/server.ts", {
        EXPENSES_DB: join(folder, "expenses.db"),
      });
      const args = { ...claim(1250), idempotency_key: "taxi" };
      return await post(`${server.url}/api/kit/expense_create`, args, bearer("engineer"))
        .then((response) => response.json()).finally(server.stop);
    }
    const [first, again] = [await createAndCrash(), await createAndCrash()];
    expect([first.id, again.id, again.replayed]).toEqual(["e1", "e1", true]);
    rmSync(folder, { recursive: true });
  });

  it("keeps the page's user in a cookie, and out of its address", async () => {
    const server = await startServer("examples/expenses/server.ts", { EXPENSES_USER: "engineer" });
    async function followLink(from: string) {
      const headers = { "sec-fetch-site": from };
      const response = await fetch(`${server.url}/?user=designer`, { headers, redirect: "manual" });
      await response.body?.cancel();
      return response;
    }
    async function userShown(cookie: string) {
      const page = await (await fetch(server.url, { headers: { cookie } })).text();
      return / data-token="(\w+)"/.exec(page)?.[1];
    }
    try {
      const [shared, chosen] = [await followLink("none"), await followLink("same-origin")];
      expect(shared.headers.get("set-cookie")).toBe(null);
      expect([chosen.status, chosen.headers.get("location")]).toEqual([302, "/"]);
      expect(chosen.headers.get("set-cookie")).toBe("expenses_user=designer; Path=/; HttpOnly; SameSite=Lax");
      expect(await userShown("theme=dark; expenses_user=designer")).toBe("designer");
      expect(await userShown("expenses_user=stranger")).toBe("engineer");
      expect(await userShown("theme=dark")).toBe("engineer");
    } finally {
      await server.stop();
    }
  });

  it("answers UNAVAILABLE while its users can't be read, and asks nobody to sign in again", async () => {
    const folder = mkdtempSync(join(tmpdir(), "expenses-"));
    const file = join(folder, "expenses.db");
    const server = await serveKit(await openExpensesKit({ file }));
    const db = new DatabaseSync(file);
    async function answers(token: string) {
      const rpc = (method: string, params: object) =>
        post(server.mcp, { jsonrpc: "2.0", id: 1, method, params }, bearer(token));
      const responses = await Promise.all([
        post(`${server.api}/expense_list`, {}, bearer(token)),
        rpc("tools/list", {}),
        rpc("tools/call", { name: "expense_list" }),
      ]);
      return Promise.all(responses.map(async (response) => {
        const text = await response.text();
        expect(text).not.toContain("no such table");
        return [response.status, response.headers.get("www-authenticate"), text.includes("Cannot look up")];
      }));
    }
    try {
      expect(await answers("stranger")).toEqual(Array(3).fill([401, "Bearer", false]));
      db.exec("ALTER TABLE users RENAME TO away");
      // A tool's failure is a result, so that the model can read it.
      expect(await answers("manager")).toEqual([[503, null, true], [503, null, true], [200, null, true]]);
      db.exec("ALTER TABLE away RENAME TO users");
      expect(await answers("manager")).toEqual(Array(3).fill([200, null, false]));
    } finally {
      db.close();
      await server.close();
      rmSync(folder, { recursive: true });
    }
  });

  it("is clean under lint, and is the lifecycle that the docs draw", () => {
    expect(lintKit(createExpensesKit())).toEqual([]);
    expect(readFileSync(inRepo("docs/reference/examples.md"), "utf8")).toContain(toMermaid(expense));
  });

  it("lists seeded records with next actions over stdio", async () => {
    const client = await stdioClient("legacy", "examples/expenses/stdio.ts");
    const { items } = expectList(
      await client.callTool({ name: "expense_list" }).finally(() => client.close()),
    );
    expect(items.map(names)).toEqual(
      [["expense_submit", "expense_edit", "expense_attach", "expense_delete"], [], [
        "expense_approve",
        "expense_reject",
      ], [
        "expense_pay",
      ], []].map((
        moves,
      ) => [...moves, "expense_history"]),
    );
  });

  it("is served through an edge, and both stop cleanly", async () => {
    const owner = await startServer("examples/expenses/server.ts");
    const edge = await startServer("examples/expenses/edge.ts", { OWNER_URL: `${owner.url}/api/kit` });
    try {
      const client = await httpClient("modern", `${edge.url}/mcp`, {
        token: "manager",
        elicit: () => YES,
      });
      const paid = await client.callTool({ name: "expense_pay", arguments: { id: "e4" } }).finally(() =>
        client.close()
      );
      expect(expectEnvelope(paid).state).toBe("paid");
    } finally {
      for (const server of [edge, owner]) process.kill(server.process.pid!, "SIGTERM");
    }
    expect(await Promise.all([edge.exited, owner.exited])).toEqual([0, 0]);
  });

  it("has a demo that shows a refusal and the race", async () => {
    const { exited, output } = start("examples/expenses/demo.ts");
    expect(await exited).toBe(0);
    expect(output.stdout).toMatch(
      /FORBIDDEN[^]*not confirmed[^]*said no to "Send \$[^]*1 paid e8\n.*49 got ILLEGAL_TRANSITION/,
    );
  });
});
