// The release and today's code, as processes that share one ledger.
import { connectKit } from "@afford/chat-kit/remote";
import { Pool } from "pg";
import { Chat, chatRoute } from "../../support/chat.ts";
import { postgresSql, sqliteFiles, sqliteSql } from "../../support/databases.ts";
import { fleet, stampede } from "../../support/fleet.ts";
import { serveKit } from "../../support/servers.ts";
import { createTables, type Sql, tally } from "../../fixtures/sql-invoices.ts";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from "../../support/bdd.ts";
import { type Postgres, skip, startPostgres } from "../support/postgres.ts";
import { buildRelease, type Release } from "../support/release.ts";

describe("a rolling upgrade", { timeout: 180_000 }, () => {
  let release: Release;
  beforeAll(async () => release = await buildRelease(["tests/fixtures", "tests/support"]));
  afterAll(() => release.remove());

  it("lets today's agent put the question of a released owner to the person, and write once", async () => {
    const { invoices, count } = await import(`${release.root}/tests/fixtures/invoices.ts`);
    const { kit, world } = invoices();
    const owner = await serveKit(kit, { isEdge: () => true });
    try {
      const routes = [chatRoute(await connectKit({ baseUrl: owner.api }))];
      const asked = new Chat(routes);
      await asked.tell([["invoice_settle", { id: "i2" }]]);
      expect(asked.waiting[0].approval.requestReason).toMatch(/^Send 200 to Acme\?/);
      expect(count(world, "execute")).toBe(0);
      const [first, second] = [1, 2].map(() => new Chat(routes, asked.messages));
      await first.answer(true);
      await second.answer(true);
      expect([second.calls[0].output.data.replayed, count(world, "execute")]).toEqual([true, 1]);
    } finally {
      await owner.close();
    }
  });

  function cases(create: () => Promise<{ location: string; sql: Sql }>) {
    const servers = fleet();
    let location: string, sql: Sql;
    const start = (NAME: string, env = {}) =>
      servers.start({ DATABASE: location, NAME, ...env }, NAME === "the release" ? release.root : undefined);

    beforeEach(async () => {
      ({ location, sql } = await create());
      await createTables(sql);
    });
    afterEach(() => servers.stop());

    for (const [one, other] of [["the release", "today's code"], ["today's code", "the release"]]) {
      it(`${other} opens the tables of ${one}, respects its locks and replays its keys`, async () => {
        const first = await start(one);
        const second = await start(other);
        expect(await stampede([first, second], ["i1", "i2"])).toEqual({
          won: 2,
          replayed: 0,
          ILLEGAL_TRANSITION: 198,
        });
        expect(await stampede([first, second], ["i3"], "raced")).toEqual({ won: 1, replayed: 199 });

        const payment = await first.call("invoice_pay", "i4", "pay");
        expect(await second.call("invoice_pay", "i4", "pay")).toEqual({ ...payment, replayed: true });

        const refund = await first.call("order_refund", "o1", "A");
        expect(await second.call("order_refund", "o1", "B")).toMatchObject({ version: 2 });
        expect(await second.call("order_refund", "o1", "A")).toEqual({ ...refund, replayed: true });
        expect((await tally(sql)).executed).toBe(6);
        expect(first.output.stderr + second.output.stderr).toBe("");
      });

      it(`${other} retries a refund that ${one} was killed in, with the same effectKey`, async () => {
        const env = { HOLD: "1", LEASE_MS: "1000" };
        const [first, second] = await Promise.all([start(one, env), start(other, env)]);
        const lost = first.call("order_refund", "o1", "A").catch(() => "no reply");
        const effectKey = await first.paying();
        await first.stop();
        expect(await lost).toBe("no reply");

        const retry = second.call("order_refund", "o1", "A");
        const retryKey = await second.paying();
        second.tell("go");
        expect(await retry).toMatchObject({ data: { receipts: [other] } });
        expect(retryKey).toBe(effectKey);
      });
    }
  }

  describe("on PostgreSQL", { skip }, () => {
    const pools: Pool[] = [];
    let postgres: Postgres;
    beforeAll(async () => postgres = await startPostgres());
    afterAll(async () => {
      await Promise.all(pools.map((pool) => pool.end()));
      await postgres.close();
    });

    cases(async () => {
      const location = await postgres.createDatabase();
      pools.push(new Pool({ connectionString: location, max: 1 }).on("error", () => {}));
      return { location, sql: postgresSql(pools.at(-1)) };
    });
  });

  describe("on SQLite", () => {
    const files = sqliteFiles();
    afterAll(() => files.remove());

    cases(() => {
      const location = files.path();
      return Promise.resolve({ location, sql: sqliteSql(files.open(location, { timeout: 30_000 })) });
    });
  });
});
